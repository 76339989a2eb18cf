#include "tile_grids.hpp"

#include "formats/tables/grid_bands.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

TileGrids::TileGrids(detail::TileSet& set)
    : set_(set), types_(UntypedReader(set.first().world).resources()), images_(set.tiles.size()) {
    std::erase_if(types_, [](const ComponentType& type) { return !detail::is_field(type.detail_info()); });
    set.for_each(false, [this](detail::Tile& tile) { images_[set_.index_of(tile)] = grid_images(tile.world); });
}

detail::Bytes TileGrids::gather(std::size_t nth, const detail::CellBox& box) const {
    const detail::TypeInfo& type = types_[nth].detail_info();
    const std::size_t cell_size = images_.front()[nth].values.layout.size;
    detail::Bytes pieces;
    for (std::size_t tile = 0; tile < images_.size(); ++tile) {
        const detail::CellBox& own = type.tiling().cells(set_.tiles[tile]->resource(type)).own;
        if (const detail::CellBox piece = common_cells(own, box); count_of(piece) != 0) {
            detail::put(pieces, piece);
            copy_common_cells(own, images_[tile][nth].values.bytes.data(), piece,
                              detail::extend(pieces, count_of(piece) * cell_size), cell_size);
        }
    }
    pieces = set_.team.gather(std::move(pieces));
    detail::Bytes cells(set_.team.is_root() ? count_of(box) * cell_size : 0);
    for (detail::Unpacker in(pieces); !in.empty();) {
        const auto piece = in.get<detail::CellBox>();
        copy_common_cells(piece, in.bytes(count_of(piece), cell_size).data(), box, cells.data(), cell_size);
    }
    return cells;
}

} // namespace shoal::harness
