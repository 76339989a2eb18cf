#pragma once

// Moves of one row at once.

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

/// Moves a row along a route whose hops are plain and found, to a target with room, and fills its gap. Returns the
/// entity's row there.
std::uint32_t move_plainly(Storage& storage, std::uint32_t row, const Route& route, const Route::Hops& hops) noexcept;

/// Returns the entity's row at the route's end, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route);

} // namespace shoal::detail
