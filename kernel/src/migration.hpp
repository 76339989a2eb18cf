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

inline void fetch_row(const Archetype& archetype, std::size_t row) noexcept {
    for (const Column& column : archetype.columns()) {
        fetch_soon(archetype.cell(column, row));
    }
}

/// Moves a row between plain archetypes and fills its gap, in one pass over the columns.
inline void move_plainly(const Route& route, std::uint32_t row, std::uint32_t last, std::uint32_t target_row) {
    const Route::Hops& hops = route.hops();
    const Archetype& source = route.source();
    const Archetype& target = route.target();
    const RowPlace gap(source, row);
    const RowPlace filler(source, last);
    const RowPlace arrival(target, target_row);
    target.entity(target_row) = std::exchange(source.entity(row), source.entity(last));
    for (const Route::Hop& hop : hops.kept_words) {
        std::byte* const cell = gap.word(hop.from);
        std::memcpy(arrival.word(hop.to), cell, word_size);
        std::memmove(cell, filler.word(hop.from), word_size);
    }
    for (const Route::Hop& hop : hops.others) {
        if (hop.to != Route::dropped) {
            arrival.copy(hop.to, gap, hop.from, hop.size);
        }
        if (row != last) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
    // Rows come and go at the archetypes' ends, in more streams than the hardware follows.
    constexpr std::uint32_t line_rows = cache_line / word_size;
    if (last % line_rows == 0 && last > 2 * line_rows) {
        fetch_row(source, last - (2 * line_rows));
        fetch_row(source, std::min(last, row + (2 * line_rows)));
        fetch_row(target, std::min<std::size_t>(target.capacity() - 1, target_row + (2 * line_rows)));
    }
}

/// Returns the entity's row at the route's end, where the components it gains are still raw.
inline std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route) {
    Archetype& source = route.source();
    Archetype& target = route.target();
    if (&source == &target) {
        return row;
    }
    target.reserve(1);
    const auto target_row = static_cast<std::uint32_t>(target.size());
    if (source.is_plain() && target.is_plain()) [[likely]] {
        const auto last = static_cast<std::uint32_t>(source.size() - 1);
        move_plainly(route, row, last, target_row);
        storage.entities.move(source.entity(last), {source.index(), row});
        if (row != last) {
            source.touch(row / block_rows);
        }
        source.set_size(last);
    } else {
        source.move_row(row, target, target_row);
        close_gap(storage, source, row);
    }
    storage.archetypes.append_rows(target, 1);
    storage.entities.move(entity, {target.index(), target_row});
    return target_row;
}

} // namespace shoal::detail
