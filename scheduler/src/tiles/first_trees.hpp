#pragma once

#include "first_world.hpp"

namespace shoal::detail {

/// Brings each `ChildOf` tree that `populate` has spread over the ranks' parts into one of them, and makes its links.
void gather_trees(TileSet& set, Populated& made);

} // namespace shoal::detail
