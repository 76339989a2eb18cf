#pragma once

#include "tile_set.hpp"

namespace shoal::detail {

/// Settles the contests that a system is about to read. All claims on one target meet in one tile: the one that the
/// target lives in, or if that is not known, one that follows from its id or its coordinates.
void settle_claims(TileSet& set, const System& reader);

} // namespace shoal::detail
