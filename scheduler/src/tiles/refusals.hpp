#pragma once

// All that can't be right across tiles is refused here, or where it is tried, and never answered from one tile.

#include "tile_set.hpp"

namespace shoal::detail {

/// Such a handle names no entity in a tile.
constexpr bool is_from_populate(Entity entity) noexcept { return entity && entity.generation < first_tile_generation; }

/// Throws if a system can't work in tiles.
void check_systems(const Schedule& schedule, TypeNames& names);

/// Throws if a world holds what can't go from tile to tile, or if a system would visit its resources as rows.
void check_contents_of(const Storage& storage, const Schedule& schedule, TypeNames& names);

/// The same for a tile, unless it has met no new kind of row or link since the last call.
void check_new_contents(TileSet& set, Tile& tile);

/// Of the resources that must be alike in all tiles.
[[nodiscard]] std::uint64_t hash_resources(const Storage& storage, std::span<const TypeInfo* const> types);

/// Throws if those that may have changed in this step differ between tiles.
void require_alike_resources(TileSet& set);

} // namespace shoal::detail
