#pragma once

// Makes the first tiles from a model's `populate`, or from a checkpoint.

#include "tile_set.hpp"

namespace shoal::detail {

/// Checks the systems, and notes what they use. It comes first.
void examine_systems(TileSet& set);

void populate_tiles(TileSet& set, const TiledWorld::Populate& populate, const TileOptions& options);

/// An empty world with the program's types, listeners and resources. Its fields have the cells of this tile, which have
/// no values unless the program's are whole.
[[nodiscard]] std::shared_ptr<Storage> world_with_resources(const TileSet& set, const Storage& program,
                                                            std::uint32_t number, std::uint64_t first_id);

/// For a rank that has no tile. It takes the state of the systems from a tile.
[[nodiscard]] std::unique_ptr<Tile> make_stand_in(const TileSet& set, const Storage& tile);

void with_field_context(const FieldContext& context, FunctionRef<void()> work);

} // namespace shoal::detail
