#pragma once

// Which rank runs which tiles. It goes by measured time, since it can't change a result.

#include "tile_set.hpp"

namespace shoal::detail {

/// Cuts the tiles into a run for each rank, of about equal weights. Each gets one at least, while there are enough.
[[nodiscard]] std::vector<std::uint32_t> deal_tiles(std::span<const double> weights, std::uint32_t ranks);

void move_tiles(TileSet& set, std::vector<std::uint32_t> starts);
/// Unless it `must`, it leaves the tiles alone if the busiest rank would gain little.
void rebalance(TileSet& set, bool must);
/// Once ranks have lost more time to waiting than the last balancing took.
void balance_if_due(TileSet& set);

} // namespace shoal::detail
