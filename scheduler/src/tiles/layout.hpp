#pragma once

// Chooses the grid of tiles. Nothing here depends on the number of ranks.

#include "tile_set.hpp"

namespace shoal::detail {

/// Sets the set's positions and grid. `common` has the resources and the rows that all ranks have, and `part` is null
/// or has this rank's share of the others. With no `extent` it is found from those.
void lay_out(TileSet& set, const Storage& common, const Storage* part, std::uint64_t entities,
             const TileOptions& options, const std::optional<TileExtent>& extent);

/// Adds the positions of the indices and lists that the world has.
void add_source_positions(TileSet& set, const Storage& storage);

} // namespace shoal::detail
