#pragma once

// Moves of one row at once.

#include "storage/cells.hpp"

#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

/// Fills a raw row with the archetype's last one.
inline void close_gap(Storage& storage, Archetype& archetype, std::uint32_t gap) noexcept {
    const std::size_t last = archetype.size() - 1;
    if (gap != last) {
        storage.entities.move(archetype.entity(last), archetype.place_of(gap));
        move_within(archetype, last, gap);
    }
    archetype.set_size(last);
}

/// How many rows ahead.
inline constexpr std::size_t fetch_lead = 4 * rows_per_fetch;

void fetch_rows_to_come(const Archetype& archetype) noexcept;

// A plain move is `do_chores` if it has any, and then its shortcut's `move`.

inline bool has_chores(const MoveShortcut& way) noexcept {
    return way.always_has_chores || way.target->size() == 0 || way.source->size() % rows_per_fetch == 0;
}

/// Enters an empty target in the storage order, touches blocks, fetches ahead, and moves the cells that are neither
/// dropped nor in the first run of words.
void do_chores(Storage& storage, std::uint32_t row, const MoveShortcut& way) noexcept;

/// Returns the entity's row at the route's end, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route);

} // namespace shoal::detail
