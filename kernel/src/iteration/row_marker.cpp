#include "row_marker.hpp"

#include <cstring>
#include <cwchar>

namespace shoal::detail {
namespace {

// This file is built for the oldest processor, but the C library picks the widest vectors that this one has.
static_assert(sizeof(wchar_t) == sizeof(Stamp));

constexpr std::size_t stamps_per_line = cache_line / sizeof(Stamp);

/// Whether the first cache line holds the stamp. With many writes it does, and that saves a search of the block.
bool starts_with_stamp(const Stamp* stamps, Stamp stamp) noexcept {
    using Four = std::int32_t __attribute__((vector_size(16)));
    Four found{};
    for (std::size_t first = 0; first < stamps_per_line; first += 4) {
        Four held;
        std::memcpy(&held, stamps + first, sizeof(held));
        found |= held == static_cast<std::int32_t>(stamp);
    }
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(found);
    return (low | high) != 0;
}

bool holds_stamp(std::span<const Stamp> stamps, Stamp stamp) noexcept {
    return (stamps.size() >= stamps_per_line && starts_with_stamp(stamps.data(), stamp)) ||
           std::wmemchr(reinterpret_cast<const wchar_t*>(stamps.data()), static_cast<wchar_t>(stamp), stamps.size()) !=
               nullptr;
}

void fill_stamps(std::span<Stamp> stamps, Stamp stamp) noexcept {
    std::wmemset(reinterpret_cast<wchar_t*>(stamps.data()), static_cast<wchar_t>(stamp), stamps.size());
}

[[gnu::noinline]] void stamp_rows(std::span<Stamp> stamps, const RowMask* selection, Stamp now) noexcept {
    if (selection == nullptr) {
        fill_stamps(stamps, now);
    } else {
        selection->for_each_run(
            [&](std::size_t first, std::size_t count) { fill_stamps(stamps.subspan(first, count), now); });
    }
}

} // namespace

void RowMarker::update(const Storage& storage, const Uses& uses, const Match& match) {
    std::vector<std::pair<TypeId, RowUse>> in_rows;
    sparse_.clear();
    touches_ = false;
    for (const auto& [type, use] : uses.row_writes) {
        const TypeId component = storage.types.find(*type);
        touches_ = touches_ || storage.types.is_watched(component);
        if (!includes(storage.types.stamped(component), Detect::changed)) {
            continue;
        }
        if (!type->is_sparse || uses.filter.walks_sparse_set) {
            in_rows.emplace_back(component, use);
        } else if (use == RowUse::write && storage.sparse_sets.find(component) != nullptr) {
            sparse_.push_back(&storage.sparse_sets[component]);
        }
    }
    if (match_version_ == match.version()) {
        return;
    }
    columns_.clear();
    for (const MatchedArchetype& matched : match.archetypes().first(in_rows.empty() ? 0 : match.archetypes().size())) {
        for (const auto& [component, use] : in_rows) {
            const Archetype& archetype = *matched.archetype;
            const std::uint32_t column = archetype.stamp_column(component, Detect::changed);
            columns_.push_back(column == not_found ? StampColumn{}
                                                   : StampColumn{archetype.columns()[column].offset,
                                                                 archetype.summaries(column), use, component});
        }
    }
    first_matched_ = match.archetypes().data();
    columns_per_archetype_ = in_rows.size();
    directory_ = &storage.entities.directory();
    match_version_ = match.version();
}

inline void RowMarker::StampColumn::mark(const Archetype& archetype, std::size_t block, const RowMask* selection,
                                         Stamp now, const BlockDirectory& directory) const noexcept {
    if (summaries == nullptr) {
        return;
    }
    const std::span stamps(reinterpret_cast<Stamp*>(archetype.block(block) + offset), archetype.rows_in(block));
    const auto renew_summaries = [&] {
        summaries[block] = now;
        raise_stamp(directory.newest_stamp(component, Detect::changed), now);
    };
    if (use == RowUse::write) {
        renew_summaries();
        stamp_rows(stamps, selection, now);
        return;
    }
    if (selection == nullptr && (block + 1) * block_rows < archetype.size()) {
        // A `Mut` will store to the next block's stamps, which nothing has brought into the cache.
        fetch_all_for_store({archetype.block(block + 1) + offset, block_rows * sizeof(Stamp)});
    }
    if (holds_stamp(stamps, now)) {
        renew_summaries();
    }
}

void RowMarker::mark(const MatchedArchetype& matched, std::size_t block, const RowMask* selection,
                     Stamp now) const noexcept {
    if (columns_per_archetype_ == 1 && !touches_ && sparse_.empty()) {
        columns_[static_cast<std::size_t>(&matched - first_matched_)].mark(*matched.archetype, block, selection, now,
                                                                           *directory_);
    } else {
        mark_all(matched, block, selection, now);
    }
}

[[gnu::noinline]] void RowMarker::mark_all(const MatchedArchetype& matched, std::size_t block, const RowMask* selection,
                                           Stamp now) const noexcept {
    const Archetype& archetype = *matched.archetype;
    const std::size_t first = static_cast<std::size_t>(&matched - first_matched_) * columns_per_archetype_;
    for (const StampColumn& column : std::span(columns_).subspan(first, columns_per_archetype_)) {
        column.mark(archetype, block, selection, now, *directory_);
    }
    if (touches_) {
        archetype.touch(block);
    }
    if (!sparse_.empty()) {
        mark_sparse(archetype.entities_in(block), selection, now);
    }
}

[[gnu::noinline]] void RowMarker::mark_sparse(std::span<const Entity> entities, const RowMask* selection,
                                              Stamp now) const noexcept {
    for (const SparseSet* set : sparse_) {
        const Archetype& values = set->values();
        const std::uint32_t column = values.stamp_column(values.components().front(), Detect::changed);
        (selection != nullptr ? *selection : RowMask::first(entities.size())).for_each([&](std::size_t row) {
            if (const std::uint32_t found = set->row_of(entities[row]); found != not_found) {
                *values.cell_as<Stamp>(column, found) = now;
            }
        });
    }
}

} // namespace shoal::detail
