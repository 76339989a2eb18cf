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
        move_within(archetype, last, gap);
    }
    archetype.set_size(last);
}

inline constexpr std::uint32_t words_per_line = cache_line / word_size;

/// Rows come and go at the archetypes' ends, in more streams than the hardware follows.
void fetch_next_rows(const Route& route, std::uint32_t row) noexcept;

inline void move_words(const Route::Words& run, RowPlace arrival, RowPlace gap, RowPlace filler) noexcept {
    std::byte* const to = arrival.word(run.to);
    std::byte* const from = gap.word(run.from);
    const std::byte* const last = filler.word(run.from);
    const std::size_t columns = run.columns;
#pragma GCC unroll 8
    for (std::size_t column = 0; column < Route::longest_run; ++column) {
        if (column == columns) {
            break;
        }
        const std::size_t offset = column * word_column_bytes;
        std::memcpy(to + offset, from + offset, word_size);
        std::memmove(from + offset, last + offset, word_size);
    }
}

/// The cells that are neither dropped nor in the first run of words.
void move_other_cells(const Route& route, std::uint32_t arrival, std::uint32_t gap, std::uint32_t filler) noexcept;

/// Moves a row's cells to `arrival`, and fills their gap.
inline void move_cells(const Route::Hops& hops, RowPlace arrival, RowPlace gap, RowPlace filler) noexcept {
    move_words(hops.first_words, arrival, gap, filler);
    if (gap.word(0) != filler.word(0)) {
        for (const Route::Hop& hop : hops.dropped) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
}

/// Moves a row along a route whose hops are plain and found, to a target with room, and fills its gap. Returns the
/// entity's row there.
inline std::uint32_t move_plainly(Storage& storage, Entity entity, std::uint32_t row, MoveShortcut way) noexcept {
    Archetype& source = *way.source;
    Archetype& target = *way.target;
    const auto last = static_cast<std::uint32_t>(source.size() - 1);
    const auto target_row = static_cast<std::uint32_t>(target.size());
    if (last % words_per_line == 0) [[unlikely]] {
        fetch_next_rows(*way.route, row);
    }
    if (way.route->last_hops().has_others) {
        move_other_cells(*way.route, target_row, row, last);
    }
    source.set_size(last);
    storage.archetypes.append_row(target);
    if (row != last) {
        source.touch(row / block_rows);
    }
    // These wait longest, so they start before the cells move and are used after.
    const Entity filling = source.entity(last);
    Entity& gap = source.entity(row);
    Entity& arrival = target.entity(target_row);
    move_cells(way.route->last_hops(), {target, target_row}, {source, row}, {source, last});
    gap = filling;
    arrival = entity;
    storage.entities.move(filling, {source.index(), row});
    storage.entities.move(entity, {target.index(), target_row});
    return target_row;
}

/// Returns the entity's row at the route's end, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route);

} // namespace shoal::detail
