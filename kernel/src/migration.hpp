#pragma once

// Moves of one row at once.

#include "cells.hpp"

#include <shoal/kernel/detail/storage.hpp>

namespace shoal::detail {

/// Fills a raw row with the archetype's last one.
inline void close_gap(Storage& storage, Archetype& archetype, std::uint32_t gap) noexcept {
    const std::size_t last = archetype.size() - 1;
    if (gap != last) {
        storage.entities.move_within(archetype.entity(last), gap);
        move_within(archetype, last, gap);
    }
    archetype.set_size(last);
}

/// How many rows ahead.
inline constexpr std::size_t fetch_lead = 4 * rows_per_fetch;

void fetch_rows_to_come(const Archetype& archetype) noexcept;

inline void move_words(const Route::Words& run, RowPlace arrival, RowPlace gap, RowPlace filler) noexcept {
    std::byte* to = arrival.word(run.to);
    std::byte* from = gap.word(run.from);
    const std::byte* last = filler.word(run.from);
    const std::size_t columns = run.columns;
    __asm__("" : "+r"(to), "+r"(from), "+r"(last)); // Or g++ adds the offsets anew for each column.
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

// A plain move is `do_chores` if it has any, then `move_plainly`, and then `fill_dropped_cells` if the row loses a
// component. The usual one makes no call, and so keeps its values in registers.

inline bool has_chores(const MoveShortcut& way) noexcept {
    return way.always_has_chores || way.target->size() == 0 || way.source->size() % rows_per_fetch == 0;
}

/// Enters an empty target in the storage order, touches blocks, fetches ahead, and moves the cells that are neither
/// dropped nor in the first run of words.
void do_chores(Storage& storage, std::uint32_t row, const MoveShortcut& way) noexcept;

/// To the end of a target with room. The source's last row takes its place.
inline void move_plainly(Storage& storage, Entity entity, std::uint32_t row, const MoveShortcut& way) noexcept {
    Archetype& source = *way.source;
    Archetype& target = *way.target;
    const std::size_t last = source.size() - 1;
    const std::size_t target_row = target.size();
    source.set_size(last);
    target.set_size(target_row + 1);
    const RowPlace arrival(target, target_row);
    const RowPlace gap(source, row);
    const RowPlace filler(source, last);
    const Entity filling = source.entity(last);
    source.entity(row) = filling;
    target.entity(target_row) = entity;
    move_words(way.first_words, arrival, gap, filler);
    // Last, since some machines let no load overtake a store until it is known where that goes.
    storage.entities.move_within(filling, row);
    storage.entities.move(entity, {target.index(), static_cast<std::uint32_t>(target_row)});
}

/// The gap's cells in the columns that the target lacks.
inline void fill_dropped_cells(std::uint32_t row, const MoveShortcut& way) noexcept {
    const std::size_t filled_from = way.source->size();
    if (row != filled_from) {
        const RowPlace gap(*way.source, row);
        const RowPlace filler(*way.source, filled_from);
        for (const Route::Hop& hop : way.route->last_hops().dropped) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
}

/// Returns the entity's row at the route's end, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route);

} // namespace shoal::detail
