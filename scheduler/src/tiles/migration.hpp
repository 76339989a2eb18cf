#pragma once

#include "tile_set.hpp"

namespace shoal::detail {

/// Moves each entity to the tile that holds its position, with its unread messages, the commands that wait for it, and
/// its contacts.
void migrate(TileSet& set);

/// How far outside its tile the furthest entity of all is.
[[nodiscard]] double greatest_overhang(TileSet& set);

[[nodiscard]] bool has_unread_claims(const TileSet& set, const Tile& tile);

} // namespace shoal::detail
