#pragma once

// A tile's ghosts are rows that no system visits. A row keeps its handle when it comes to show another entity, which is
// safe since nothing in a tile may hold a handle beyond a system's run.

#include "storage/storage.hpp"
#include "tile_state.hpp"

namespace shoal::detail {

/// The archetype of the ghosts that have these trivial types.
[[nodiscard]] Archetype& ghost_archetype(Storage& tile, std::span<const TypeInfo* const> types);

/// The caller fills the cells of new rows.
void resize_ghosts(Storage& tile, Archetype& ghosts, std::size_t count);

[[nodiscard]] Home& home_in_row(const Storage& tile, const Archetype& ghosts, std::size_t row) noexcept;

/// For a live entity of the tile's own, or a ghost.
[[nodiscard]] Home home_of(const Storage& tile, Entity entity) noexcept;

} // namespace shoal::detail
