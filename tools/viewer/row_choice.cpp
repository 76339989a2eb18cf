#include "viewer/row_choice.hpp"

#include "storage/storage.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

#include <tbb/parallel_for.h>

#include <bit>

namespace shoal::harness {
namespace {

/// How many blocks, or single rows, ahead of their use are fetched.
constexpr std::size_t blocks_ahead = 2;
constexpr std::size_t rows_ahead = 16;

/// Along one axis, a region and the periodic box. What lies outside that box is drawn elsewhere, and so may be inside.
struct AxisSpan {
    double low;
    double high;
    double box_start;
    double box_end;
};

// These two clear the byte of each row that fails. They take all by value, or a store to a byte might change any of it,
// and the loops would not be vectorised.
template <class Number>
    requires std::is_arithmetic_v<Number>
void keep_inside(CellRun cells, AxisSpan span, std::uint8_t* kept) noexcept {
    for (std::size_t row = 0; row < cells.count; ++row) {
        const auto x = static_cast<double>(value_at<Number>(cells.first + (row * cells.stride)));
        kept[row] &= static_cast<std::uint8_t>((unsigned{x >= span.low} & unsigned{x <= span.high}) |
                                               unsigned{x < span.box_start} | unsigned{x >= span.box_end});
    }
}

void keep_winners(std::span<const Entity> keys, Lottery lottery, std::uint8_t* kept) noexcept {
    for (std::size_t row = 0; row < keys.size(); ++row) {
        kept[row] &= static_cast<std::uint8_t>(lottery.takes(keys[row].index));
    }
}

/// One axis of a region, as a test on the cells of the position's column.
class AxisTest {
public:
    AxisTest(const Scene& scene, const Region& region, std::size_t axis)
        : type_(scene.axes()[axis].component->type.detail_info()), column_(*scene.axes()[axis].column),
          id_(detail::id_of(detail::storage_of(scene.table().world()), type_)),
          offset_(type_.fields.empty() ? column_.field.value_or(FlatField{}).offset : 0),
          span_{region.low[axis] - (is_real(column_.number_type()) ? 0 : 1), // A whole number names a cell.
                region.high[axis], scene.box()[axis] != 0 ? 0 : -HUGE_VAL,
                scene.box()[axis] != 0 ? scene.box()[axis] : HUGE_VAL} {}

    /// There are none if the rows lack the component, or if it is sparse.
    [[nodiscard]] CellRun cells_of(const RowRun& run) const noexcept {
        const std::uint32_t first =
            id_ != detail::not_found && !type_.is_sparse ? run.archetype->first_column(id_) : detail::not_found;
        if (first == detail::not_found) {
            return {nullptr, 0, 0};
        }
        const auto& stored = run.archetype->columns()[first + column_.stored_in];
        return {run.archetype->cell(stored, run.first) + offset_, stored.size, run.count};
    }

    void apply(const RowRun& run, std::uint8_t* kept) const {
        with_number_type(column_.number_type(), [&]<class Number>(Number) {
            const CellRun cells = cells_of(run);
            if (cells.stride == sizeof(Number) && cells.count > 1) {
                detail::on_best_simd(
                    [&] { keep_inside<Number>({cells.first, sizeof(Number), cells.count}, span_, kept); });
            } else {
                keep_inside<Number>(cells, span_, kept);
            }
        });
    }

private:
    const detail::TypeInfo& type_;
    const Column& column_;
    detail::TypeId id_;
    std::size_t offset_;
    AxisSpan span_;
};

class RowChoice {
public:
    RowChoice(const Scene& scene, double share, const Region& region)
        : storage_(detail::storage_of(scene.table().world())), lottery_(share) {
        for (std::size_t axis = 0; axis < scene.axes().size(); ++axis) {
            region.bounds(axis) ? void(tests_.emplace_back(scene, region, axis)) : void();
        }
    }

    /// In a plain world, whose keys are its slots. It costs a few cache misses for each winner.
    [[nodiscard]] std::vector<RowRun> by_slots() const {
        const detail::EntityTable& entities = storage_.entities;
        const std::vector<std::uint32_t> slots = lottery_.winners(entities.slot_count());
        std::vector<RowRun> runs;
        runs.reserve(slots.size());
        for (std::size_t nth = 0; nth < slots.size(); ++nth) {
            entities.view().prefetch(slots[std::min(nth + rows_ahead, slots.size() - 1)]);
            add_row_of(storage_, entities.entity_at(slots[nth]), runs);
        }
        for (const AxisTest& test : tests_) {
            std::size_t kept = 0;
            for (std::size_t nth = 0; nth < runs.size(); ++nth) {
                detail::fetch_soon(test.cells_of(runs[std::min(nth + rows_ahead, runs.size() - 1)]).first);
                std::uint8_t passes = 1;
                runs[nth].count == 1 ? test.apply(runs[nth], &passes) : void();
                runs[kept] = runs[nth];
                kept += passes;
            }
            runs.resize(kept);
        }
        return runs;
    }

    /// It streams through a column or more of all rows.
    [[nodiscard]] std::vector<RowRun> by_blocks() const {
        constexpr std::size_t blocks_per_task = 128;
        const std::vector<RowRun> blocks = blocks_of(storage_);
        std::vector<std::vector<RowRun>> parts(detail::divide_up(blocks.size(), blocks_per_task));
        tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t part) {
            for (std::size_t nth = part * blocks_per_task; nth < std::min(blocks.size(), (part + 1) * blocks_per_task);
                 ++nth) {
                fetch_first_column(blocks[std::min(nth + blocks_ahead, blocks.size() - 1)]);
                pick_from(blocks[nth], parts[part]);
            }
        });
        std::vector<RowRun> runs;
        std::ranges::for_each(
            parts, [&runs](const std::vector<RowRun>& part) { runs.insert(runs.end(), part.begin(), part.end()); });
        return runs;
    }

private:
    void fetch_first_column(const RowRun& block) const {
        if (tests_.empty()) {
            detail::fetch_lines(keys_of(storage_, block).data(), block.count * sizeof(Entity));
        } else if (const CellRun cells = tests_.front().cells_of(block); cells.first != nullptr) {
            detail::fetch_lines(cells.first, cells.count * cells.stride);
        }
    }

    void pick_from(const RowRun& block, std::vector<RowRun>& runs) const {
        std::array<std::uint8_t, detail::block_rows> kept{};
        std::fill_n(kept.begin(), block.count, 1);
        for (const AxisTest& test : tests_) {
            test.apply(block, kept.data());
            if (std::memchr(kept.data(), 1, block.count) == nullptr) {
                return;
            }
        }
        if (!lottery_.takes_all()) {
            detail::on_best_simd([&, keys = keys_of(storage_, block)] { keep_winners(keys, lottery_, kept.data()); });
        }
        for (std::uint32_t first = 0; first < block.count; first += sizeof(std::uint64_t)) {
            for (auto word = value_at<std::uint64_t>(reinterpret_cast<const std::byte*>(&kept[first])); word != 0;
                 word &= word - 1) {
                add_row(runs, *block.archetype, block.first + first + (std::countr_zero(word) / 8));
            }
        }
    }

    const detail::Storage& storage_;
    Lottery lottery_;
    std::vector<AxisTest> tests_;
};

} // namespace

std::vector<RowRun> choose_rows(const Scene& scene, double share, const Region& region) {
    // A cache miss costs about as much as streaming through so many rows.
    constexpr double rows_per_miss = 48;
    if (share <= 0) {
        return {};
    }
    const RowChoice choice(scene, share, region);
    const bool is_thin = share * rows_per_miss < 1 && !detail::is_tile(detail::storage_of(scene.table().world()));
    return is_thin ? choice.by_slots() : choice.by_blocks();
}

void add_row_of(const detail::Storage& storage, Entity entity, std::vector<RowRun>& runs) {
    if (const detail::Location at = storage.entities.find(entity);
        at && !storage.holds_resources(storage.archetypes[at.archetype])) {
        add_row(runs, storage.archetypes[at.archetype], at.row);
    }
}

std::span<const Entity> keys_of(const detail::Storage& storage, const RowRun& run) {
    return storage.tile != nullptr ? std::span(&detail::key_in_row(storage, *run.archetype, run.first), run.count)
                                   : run.entities();
}

Entity entity_with_id(const World& world, GlobalId id) {
    const detail::Storage& storage = detail::storage_of(world);
    const Entity key = detail::key_of_id(id);
    if (!key || !detail::is_tile(storage)) {
        return key && storage.entities.is_alive(key) ? key : Entity{};
    }
    for (const RowRun& block : blocks_of(storage)) {
        const std::span<const Entity> keys = keys_of(storage, block);
        const auto count = [=] { return std::ranges::count(keys, detail::bits_of(key), detail::bits_of); };
        if (detail::on_best_simd(count) != 0) { // Unlike a search, a count is vectorised.
            return block.entities()[std::ranges::find(keys, key) - keys.begin()];
        }
    }
    return {};
}

} // namespace shoal::harness
