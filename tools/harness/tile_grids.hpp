#pragma once

#include "formats/tables/grid_images.hpp"
#include "tiles/tile_set.hpp"

namespace shoal::harness {

/// The grids of this rank's tiles, as files want their cells. The tiles must not change while it lives.
class TileGrids {
public:
    explicit TileGrids(detail::TileSet& set);

    /// All ranks call it together, and the first gets those cells of the `nth` grid.
    [[nodiscard]] detail::Bytes gather(std::size_t nth, const detail::CellBox& box) const;

private:
    detail::TileSet& set_;
    Types types_;
    /// By tile.
    std::vector<std::vector<GridImage>> images_;
};

} // namespace shoal::harness
