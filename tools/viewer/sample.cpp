#include "viewer/sample.hpp"

#include "storage/storage.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/global_id.hpp>

#include <bit>

namespace shoal::harness {
namespace {

/// A byte for each row of a block, which is 1 while that row is a candidate.
using Candidates = std::array<std::uint8_t, detail::block_rows>;

constexpr std::uint32_t lot_of(Entity key) noexcept {
    std::uint32_t bits = key.index * 0x9E37'79B1U;
    bits = (bits ^ (bits >> 15U)) * 0x85EB'CA6BU;
    return (bits ^ (bits >> 13U)) * 0xC2B2'AE35U;
}

/// Also keeps what lies outside a periodic box, since that is drawn elsewhere.
template <class Number>
    requires std::is_arithmetic_v<Number>
void keep_between(const Number* cells, std::size_t step, std::span<std::uint8_t> rows, double low, double high,
                  double period) {
    const double start = period != 0 ? 0 : -HUGE_VAL;
    const double end = period != 0 ? period : HUGE_VAL;
    const auto keep = [=, kept = rows.data(), count = rows.size()](std::size_t stride) {
        for (std::size_t row = 0; row < count; ++row) {
            const auto x = static_cast<double>(cells[row * stride]);
            kept[row] &=
                static_cast<std::uint8_t>((static_cast<unsigned>(x >= low) & static_cast<unsigned>(x <= high)) |
                                          static_cast<unsigned>(x < start) | static_cast<unsigned>(x >= end));
        }
    };
    step == 1 ? detail::on_best_simd([=] { keep(1); }) : keep(step);
}

class Sampler {
public:
    Sampler(const Table& table, const View& view, const SampleRequest& request, const Marks* marks, Sample& sample)
        : storage_(detail::storage_of(table.world())), request_(request), marks_(marks), sample_(sample),
          last_lot_(static_cast<std::uint32_t>(std::clamp(request.share, 0.0, 1.0) * UINT32_MAX)),
          view_(view_for(view)), scene_(table, view_) {
        scene_.show_sizes();
    }

    void add_all() {
        for (const detail::Archetype* archetype :
             request_.share > 0 ? detail::own_archetypes(storage_) : Archetypes()) {
            for (std::size_t block = 0; block < archetype->block_count(); ++block) {
                pick_from({archetype, static_cast<std::uint32_t>(block * detail::block_rows),
                           static_cast<std::uint32_t>(archetype->rows_in(block))});
            }
        }
        for (const Entity match : marks_ != nullptr ? marks_->listed() : std::span<const Entity>()) {
            lot_of(match) > last_lot_ ? pick(match) : void();
        }
        flush(false);
        pick(entity_with_id(scene_.table().world(), request_.chosen));
        flush(true);
    }

private:
    using Archetypes = std::vector<const detail::Archetype*>;

    View view_for(View view) {
        if (!request_.colour.empty()) {
            view.heading.clear();
            view.colour = request_.colour == "-" ? "" : request_.colour;
        }
        if (view.adjust) {
            view.adjust = [this, adjust = view.adjust](const World& world, Body& body) {
                const Body before = body;
                adjust(world, body);
                sample_.was_moved = sample_.was_moved || body.position != before.position;
                has_own_colour_.push_back(request_.colour.empty() && body.colour != before.colour);
            };
        }
        return view;
    }

    [[nodiscard]] const Entity* keys_of(const RowRun& run) const {
        return detail::is_tile(storage_) ? &detail::key_in_row(storage_, *run.archetype, run.first)
                                         : run.entities().data();
    }

    /// Whether any are left.
    bool keep_in_region(const RowRun& block, Candidates& rows) const {
        for (std::size_t axis = 0; !request_.is_moved && axis < scene_.axes().size(); ++axis) {
            if (!request_.region.bounds(axis)) {
                continue;
            }
            const ColumnRef column = scene_.axes()[axis];
            std::span<std::uint8_t> rest = rows;
            with_number_type(column.column->number_type(), [&]<class Number>(Number) {
                const double slack = std::integral<Number> ? 1 : 0; // A whole number names a cell.
                scene_.table().each_run({{&block, 1}, block.count}, column, [&](CellRun run) {
                    if (run.first != nullptr && run.stride % sizeof(Number) == 0) {
                        keep_between(reinterpret_cast<const Number*>(run.first), run.stride / sizeof(Number),
                                     rest.first(run.count), request_.region.low[axis] - slack,
                                     request_.region.high[axis], scene_.box()[axis]);
                    }
                    rest = rest.subspan(run.count);
                });
            });
            if (std::memchr(rows.data(), 1, block.count) == nullptr) {
                return false;
            }
        }
        return true;
    }

    void pick_from(const RowRun& block) {
        Candidates rows{};
        if (last_lot_ == UINT32_MAX) {
            std::fill_n(rows.begin(), block.count, 1);
        } else {
            detail::on_best_simd([kept = rows.data(), keys = keys_of(block), count = block.count, last = last_lot_] {
                for (std::size_t row = 0; row < count; ++row) {
                    kept[row] = lot_of(keys[row]) <= last ? 1 : 0;
                }
            });
        }
        // For a few rows, making their bodies is cheaper than reading a whole block's positions.
        constexpr double least_share_to_filter = 1.0 / 64;
        if (request_.share >= least_share_to_filter && !keep_in_region(block, rows)) {
            return;
        }
        for (std::uint32_t first = 0; first < block.count; first += sizeof(std::uint64_t)) {
            for (auto word = value_at<std::uint64_t>(reinterpret_cast<const std::byte*>(&rows[first])); word != 0;
                 word &= word - 1) {
                pick(*block.archetype, block.first + first + (std::countr_zero(word) / 8));
            }
        }
        if (constexpr std::size_t rows_per_chunk = 1024; picked_ >= rows_per_chunk) {
            flush(false);
        }
    }

    void pick(Entity entity) {
        if (const detail::Location at = storage_.entities.find(entity);
            at && !storage_.holds_resources(storage_.archetypes[at.archetype])) {
            pick(storage_.archetypes[at.archetype], at.row);
        }
    }

    void pick(const detail::Archetype& archetype, std::uint32_t row) {
        add_row(runs_, archetype, row);
        ++picked_;
    }

    std::uint8_t kind_of(const Body& body, const detail::Archetype& archetype) {
        const detail::Archetype* const told_by = view_.kinds.empty() ? &archetype : nullptr;
        // The names are compared by their addresses, which hold for as long as the scene does.
        const std::pair key(body.kind.data(), told_by);
        auto known = kind_numbers_.find(key);
        if (known == kind_numbers_.end()) {
            SampledKind kind{std::string(body.kind), {}};
            for (const ComponentColumns& component :
                 told_by != nullptr ? scene_.table().components() : std::span<const ComponentColumns>()) {
                const detail::TypeId id = detail::id_of(storage_, component.type.detail_info());
                id != detail::not_found&& archetype.has(id) ? kind.components.push_back(component.name()) : void();
            }
            known = kind_numbers_.emplace(key, sample_.number_of(kind)).first;
        }
        return known->second;
    }

    [[nodiscard]] bool is_in_region(const Point& at) const noexcept {
        const auto [low, high] = request_.region;
        return at[0] >= low[0] && at[0] <= high[0] && at[1] >= low[1] && at[1] <= high[1] && at[2] >= low[2] &&
               at[2] <= high[2];
    }

    [[nodiscard]] Dot dot_of(const Body& body, Entity key, double shade, std::uint8_t kind) const noexcept {
        constexpr double largest = std::numeric_limits<float>::max();
        Dot dot{
            detail::id_of_key(key), {}, static_cast<float>(std::clamp(shade, -largest, largest)), body.size, {}, kind};
        for (std::size_t axis = 0; axis < dot.offset.size(); ++axis) {
            dot.offset[axis] =
                static_cast<float>(std::clamp(body.position[axis] - request_.origin[axis], -largest, largest));
            dot.colour[axis] =
                body.colour[axis] > 0 ? static_cast<std::uint8_t>(UINT8_MAX * std::min(body.colour[axis], 1.0F)) : 0;
        }
        return dot;
    }

    void flush(bool is_chosen) {
        const Chunk chunk{runs_, std::exchange(picked_, 0)};
        has_own_colour_.clear();
        const std::vector<Body> bodies = scene_.bodies(chunk);
        const std::vector<double> shades = scene_.shades(chunk);
        has_own_colour_.resize(chunk.size);
        std::size_t nth = 0;
        for (const RowRun& run : runs_) {
            for (const Entity key : std::span(keys_of(run), run.count)) {
                const Body& body = bodies[nth];
                const double shade = has_own_colour_[nth] ? double{NAN} : shades[nth];
                ++nth;
                if (body.size > 0 && (is_chosen || is_in_region(body.position))) {
                    std::vector<Dot>& plain =
                        marks_ != nullptr && marks_->has(body.entity) ? sample_.marked : sample_.dots;
                    (is_chosen ? sample_.chosen : plain)
                        .push_back(dot_of(body, key, shade, kind_of(body, *run.archetype)));
                }
            }
        }
        runs_.clear();
    }

    const detail::Storage& storage_;
    const SampleRequest& request_;
    const Marks* marks_;
    Sample& sample_;
    std::uint32_t last_lot_;
    /// For each body of a chunk, whether `View::adjust` has coloured it.
    std::vector<bool> has_own_colour_;
    View view_;
    Scene scene_;
    std::vector<RowRun> runs_;
    std::size_t picked_ = 0;
    std::map<std::pair<const char*, const detail::Archetype*>, std::uint8_t> kind_numbers_;
};

} // namespace

std::uint8_t Sample::number_of(const SampledKind& kind) {
    const auto number = static_cast<std::size_t>(std::ranges::find(kinds, kind) - kinds.begin());
    if (number == kinds.size() && number < most_kinds) {
        kinds.push_back(kind);
    }
    return static_cast<std::uint8_t>(number);
}

void Sample::merge(const Sample& more) {
    std::array<std::uint8_t, most_kinds + 1> numbers{};
    numbers.back() = most_kinds;
    std::ranges::transform(more.kinds, numbers.begin(), [this](const SampledKind& kind) { return number_of(kind); });
    for (const auto list : {&Sample::dots, &Sample::marked, &Sample::chosen}) {
        for (Dot dot : more.*list) {
            dot.kind = numbers[dot.kind];
            (this->*list).push_back(dot);
        }
    }
    was_moved = was_moved || more.was_moved;
}

void add_sample(const Table& table, const View& view, const SampleRequest& request, const Marks* marks,
                Sample& sample) {
    Sampler(table, view, request, marks, sample).add_all();
}

Entity entity_with_id(const World& world, GlobalId id) {
    const detail::Storage& storage = detail::storage_of(world);
    const Entity key = detail::key_of_id(id);
    if (key && detail::is_tile(storage)) {
        return detail::find_keys(storage, detail::own_archetypes(storage), {&key, 1}).front();
    }
    return key && storage.entities.is_alive(key) ? key : Entity{};
}

} // namespace shoal::harness
