#pragma once

// Moves of one row at once.

#include "cells.hpp"

#include <shoal/kernel/detail/storage.hpp>

namespace shoal::detail {

/// Fills a raw row with the archetype's last one.
inline void close_gap(Storage& storage, Archetype& archetype, std::uint32_t gap) noexcept {
    const std::size_t last = archetype.size() - 1;
    if (gap != last) {
        storage.entities.move(archetype.entity(last), {archetype.index(), gap});
        archetype.move_row(last, gap);
    }
    archetype.set_size(last);
}

inline constexpr std::uint32_t words_per_line = cache_line / word_size;

/// Rows come and go at the archetypes' ends, in more streams than the hardware follows.
void fetch_next_rows(const Route& route, std::uint32_t row) noexcept;

/// Moves a row's cells to `arrival`, and fills their gap.
inline void move_cells(const Route::Hops& hops, RowPlace arrival, RowPlace gap, RowPlace filler) noexcept {
    for (const Route::Hop& run : hops.kept_words) {
        std::byte* const to = arrival.word(run.to);
        std::byte* const from = gap.word(run.from);
        const std::byte* const last = filler.word(run.from);
        std::size_t offset = 0;
        for (const std::size_t end = run.columns * word_column_bytes; offset != end; offset += word_column_bytes) {
            std::memcpy(to + offset, from + offset, word_size);
            std::memmove(from + offset, last + offset, word_size);
        }
    }
    for (const Route::Hop& hop : hops.others) {
        if (hop.to != Route::dropped) {
            arrival.copy(hop.to, gap, hop.from, hop.size);
        }
        if (gap.word(0) != filler.word(0)) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
}

/// Moves a row along a route whose hops are plain and found, to a target with room, and fills its gap. Returns the
/// entity's row there.
inline std::uint32_t move_plainly(Storage& storage, Entity entity, std::uint32_t row, const Route& route,
                                  const Route::Hops& hops) noexcept {
    Archetype& source = route.source();
    Archetype& target = route.target();
    const auto last = static_cast<std::uint32_t>(source.size() - 1);
    const auto target_row = static_cast<std::uint32_t>(target.size());
    if (last % words_per_line == 0) [[unlikely]] {
        fetch_next_rows(route, row);
    }
    source.set_size(last);
    storage.archetypes.append_row(target);
    if (row != last) {
        source.touch(row / block_rows);
    }
    const Entity filling = source.entity(last);
    source.entity(row) = filling;
    target.entity(target_row) = entity;
    storage.entities.move(filling, {source.index(), row});
    storage.entities.move(entity, {target.index(), target_row});
    move_cells(hops, {target, target_row}, {source, row}, {source, last});
    return target_row;
}

/// Returns the entity's row at the route's end, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route);

} // namespace shoal::detail
