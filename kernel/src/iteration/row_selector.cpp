#include "storage/storage.hpp"

#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>

namespace shoal::detail {
namespace {

/// Walking a set costs about this many times as much for each member as probing it does for each row.
constexpr std::size_t cost_of_walking = 2;

bool has_switched_off(const Storage& storage) noexcept {
    return std::ranges::any_of(storage.archetypes.ranks_with(storage.off_marker), [&](std::uint32_t rank) {
        return storage.archetypes.in_storage_order()[rank]->size() != 0;
    });
}

/// Bit i is set if stamp i is greater than `since`, for up to 64. Written so that each loop vectorises.
std::uint64_t newer_bits(const Stamp* stamps, std::size_t count, Stamp since) noexcept {
    unsigned any = 0;
    for (std::size_t i = 0; i < count; ++i) {
        any |= stamps[i] > since ? ~0U : 0U;
    }
    if (any == 0) {
        return 0;
    }
    std::array<std::uint8_t, 64> is_newer{};
    for (std::size_t i = 0; i < count; ++i) {
        is_newer[i] = stamps[i] > since ? 1 : 0;
    }
    return pack_flags(is_newer);
}

} // namespace

void RowSelector::update(const Storage& storage, const RowFilter& filter, const Match& match) {
    if (version_ == storage.structure_version()) {
        return;
    }
    is_needed_ = filter.selects_rows();
    if (!is_needed_ || filter.walks_sparse_set) {
        is_needed_ = is_needed_ && has_switched_off(storage);
        skips_off_in_ = is_needed_ ? &storage : nullptr;
        version_ = storage.structure_version();
        return;
    }
    is_hopeless_ = false;
    stamp_tests_.clear();
    sparse_tests_.clear();
    walked_set_ = nullptr;
    const auto add_sparse_test = [&](const TypeInfo& type, bool is_required, Detect kind) {
        const TypeId component = storage.types.find(type);
        const SparseSet* set = storage.sparse_sets.find(component);
        if (set == nullptr || set->values().size() == 0) {
            is_hopeless_ = is_hopeless_ || is_required;
        } else {
            sparse_tests_.push_back(
                {set, is_required, kind == Detect::nothing ? not_found : set->values().stamp_column(component, kind)});
        }
    };
    for (const auto& [types, is_required] : {std::pair(&filter.required, true), std::pair(&filter.excluded, false)}) {
        for (const TypeInfo* type : *types) {
            if (type->is_sparse) {
                add_sparse_test(*type, is_required, Detect::nothing);
            }
        }
    }
    walk_smallest_set(storage, match);
    for (std::size_t index = 0; index < filter.newer.size(); ++index) {
        if (const auto& [type, kind] = filter.newer[index]; type->is_sparse) {
            add_sparse_test(*type, true, kind);
        } else {
            stamp_tests_.push_back({storage.types.find(*type), kind, index});
        }
    }
    directory_ = &storage.entities.directory();
    version_ = storage.structure_version();
}

void RowSelector::walk_smallest_set(const Storage& storage, const Match& match) {
    const auto size_of = [](const SparseTest& test) { return test.is_required ? test.set->values().size() : SIZE_MAX; };
    const auto smallest = std::ranges::min_element(sparse_tests_, {}, size_of);
    if (smallest == sparse_tests_.end() || size_of(*smallest) > match.row_count() / cost_of_walking) {
        return;
    }
    const Archetype& values = smallest->set->values();
    const auto for_each_occupied = [this](const auto& visit) {
        for (std::size_t word = 0; word < occupied_.size(); ++word) {
            for_each_bit(occupied_[word], 64 * word, visit);
        }
    };
    for_each_occupied([this](std::size_t block) { members_[block] = {}; });
    occupied_.assign(divide_up(match.block_count(), 64), 0);
    members_.resize(match.block_count());
    first_set_rows_.resize(match.block_count());
    positions_.resize(values.size());
    const MatchedArchetype* matched = nullptr;
    for (std::uint32_t member = 0, last_archetype = not_found; member < values.size(); ++member) {
        const auto [archetype, row] = storage.entities.location_at(values.entity(member).index);
        if (std::exchange(last_archetype, archetype) != archetype) {
            matched = match.find(storage, archetype);
        }
        positions_[member] =
            matched != nullptr ? static_cast<std::uint32_t>(matched->first_block * block_rows) + row : not_found;
    }
    for (const std::uint32_t position : positions_) {
        if (position != not_found) {
            members_[position / block_rows].add(position % block_rows);
            occupied_[position / block_rows / 64] |= std::uint64_t{1} << (position / block_rows % 64);
        }
    }
    on_best_simd([&] { // For its instruction that counts bits.
        std::size_t count = 0;
        for_each_occupied([&](std::size_t block) {
            first_set_rows_[block] = static_cast<std::uint32_t>(std::exchange(count, count + members_[block].count()));
        });
        set_rows_.resize(count);
        for (std::uint32_t member = 0; member < positions_.size(); ++member) {
            if (const std::uint32_t position = positions_[member]; position != not_found) {
                const std::size_t block = position / block_rows;
                set_rows_[first_set_rows_[block] + members_[block].count(position % block_rows)] = member;
            }
        }
    });
    walked_set_ = smallest->set;
    sparse_tests_.erase(smallest);
}

std::size_t RowSelector::next_occupied(std::size_t block) const noexcept {
    for (; block / 64 < occupied_.size(); block = round_up(block + 1, 64)) {
        if (const std::uint64_t bits = occupied_[block / 64] >> (block % 64); bits != 0) {
            return block + static_cast<std::size_t>(std::countr_zero(bits));
        }
    }
    return block;
}

bool RowSelector::passes_none(const Since& since) const noexcept {
    const auto is_old = [&](const StampTest& test) {
        return directory_->newest_stamp(test.component, test.kind).load(std::memory_order_relaxed) <= since.stamp;
    };
    return is_hopeless_ || (since.returned.empty() && std::ranges::any_of(stamp_tests_, is_old));
}

void RowSelector::visit_live(const Match& match, std::size_t first, std::size_t last, const Since& since,
                             FunctionRef<void(const MatchedArchetype&, std::size_t)> visit) const {
    if (passes_none(since)) {
        return;
    }
    const std::span<const MatchedArchetype> all = match.archetypes();
    for (auto next = all.begin(); (first = walked_set_ != nullptr ? next_occupied(first) : first) < last; ++next) {
        if (first >= next->first_block + next->block_count()) {
            next = std::ranges::upper_bound(next, all.end(), first, {}, &MatchedArchetype::first_block) - 1;
        }
        const MatchedArchetype& matched = *next;
        const std::size_t end = std::min(last, matched.first_block + matched.block_count());
        for_each_live_block(
            first - matched.first_block, end - matched.first_block,
            [&](std::size_t start, std::size_t count) { return live_blocks(matched, start, count, since); },
            [&](std::size_t block) { visit(matched, block); });
        first = end;
    }
}

std::uint64_t RowSelector::live_blocks(const MatchedArchetype& matched, std::size_t first, std::size_t count,
                                       const Since& since) const noexcept {
    std::uint64_t live = is_hopeless_ ? 0 : low_bits(count);
    for (const StampTest& test : stamp_tests_) {
        const Stamp* summaries = matched.summaries[test.index] + first;
        if (count == 1) { // Most archetypes of a fragmented world have one block, which doesn't repay a call.
            live &= *summaries > since.stamp ? 1U : 0U;
        } else {
            live &=
                on_best_simd([summaries, count, stamp = since.stamp] { return newer_bits(summaries, count, stamp); });
        }
    }
    for (std::size_t i = 0; walked_set_ != nullptr && i < count; ++i) {
        live &= ~(std::uint64_t{members_[matched.first_block + first + i].none() ? 1U : 0U} << i);
    }
    if (since.returned.empty()) {
        return live;
    }
    for (const ReturnedRow& returned : since.returned_in(matched.first_block + first, count)) {
        live |= std::uint64_t{1} << (returned.block - matched.first_block - first);
    }
    return live;
}

RowMask RowSelector::select(const MatchedArchetype& matched, std::size_t block, const Since& since) const noexcept {
    RowMask rows = select_newer(matched, block, since.stamp);
    if (since.returned.empty()) {
        return rows;
    }
    for (const ReturnedRow& returned : since.returned_in(matched.first_block + block)) {
        if (select_newer(matched, block, returned.stamp).has(returned.row)) {
            rows.add(returned.row);
        }
    }
    return rows;
}

RowMask RowSelector::select_newer(const MatchedArchetype& matched, std::size_t block, Stamp since) const noexcept {
    const Archetype& archetype = *matched.archetype;
    const std::size_t rows = is_hopeless_ ? 0 : archetype.rows_in(block);
    RowMask mask =
        walked_set_ == nullptr || is_hopeless_ ? RowMask::first(rows) : members_[matched.first_block + block];
    for (const StampTest& test : stamp_tests_) {
        const std::uint32_t column = archetype.stamp_column(test.component, test.kind);
        if (archetype.summaries(column)[block] <= since) {
            return {};
        }
        on_best_simd([&, stamps = archetype.stamps_in(column, block)] {
            for (std::size_t first = 0; first < rows; first += 64) {
                mask.words[first / 64] &= newer_bits(stamps + first, std::min<std::size_t>(64, rows - first), since);
            }
        });
    }
    const std::span<const Entity> entities = archetype.entities_in(block);
    for (std::size_t row = 0; skips_off_in_ != nullptr && row < rows; ++row) {
        if (skips_off_in_->find(entities[row], skips_off_in_->off_marker)) {
            mask.remove(row);
        }
    }
    for (const SparseTest& test : sparse_tests_) {
        for (std::size_t word = 0; word < mask.words.size(); ++word) {
            std::uint64_t passing = 0;
            for_each_bit(mask.words[word], 0, [&](std::size_t bit) {
                const std::uint32_t row = test.set->row_of(entities[(64 * word) + bit]);
                const bool passes =
                    (row != not_found) == test.is_required &&
                    (test.stamps == not_found || *test.set->values().cell_as<Stamp>(test.stamps, row) > since);
                passing |= std::uint64_t{passes ? 1U : 0U} << bit;
            });
            mask.words[word] = passing;
        }
    }
    return mask;
}

} // namespace shoal::detail
