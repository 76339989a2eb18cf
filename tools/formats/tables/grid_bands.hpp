#pragma once

// Reads a table's grids some lines at a time, so that the first rank needs no room for one that is spread over tiles.

#include "formats/tables/grid_images.hpp"
#include "formats/tables/table.hpp"

namespace shoal::harness {

/// Copies the cells that two boxes have in common. Each holds its own line after line, and plane after plane.
void copy_common_cells(const detail::CellBox& from_box, const std::byte* from, const detail::CellBox& to_box,
                       std::byte* to, std::size_t cell_size);
[[nodiscard]] detail::CellBox common_cells(const detail::CellBox& a, const detail::CellBox& b) noexcept;
[[nodiscard]] std::size_t count_of(const detail::CellBox& box) noexcept;

class GridBands {
public:
    /// The image is the `nth` of the table's world. Both must outlive it.
    GridBands(const Table& table, const GridImage& image, std::size_t nth) noexcept
        : table_(table), image_(image), nth_(nth) {}

    [[nodiscard]] const GridImage& image() const noexcept { return image_; }
    /// It is quickest to go through a band's lines before those of another.
    [[nodiscard]] std::size_t lines_per_band() const noexcept;
    /// The cells of a line, until the next call.
    [[nodiscard]] const std::byte* line(std::size_t y, std::size_t z);

private:
    const Table& table_;
    const GridImage& image_;
    std::size_t nth_;
    detail::CellBox band_;
    detail::Bytes cells_;
};

/// One field of a grid, added up over its depth. Of a wide one it keeps more cells than a picture could show, not all.
class DepthSums {
public:
    DepthSums(GridBands grid, const FlatField& field);

    /// Where that sum lies between the least and the greatest, from 0 to 1.
    [[nodiscard]] float share_at(std::size_t column, std::size_t line) const noexcept;

private:
    std::size_t stride_;
    std::size_t columns_;
    std::vector<double> sums_;
    double least_ = std::numeric_limits<double>::infinity();
    double greatest_ = -std::numeric_limits<double>::infinity();
};

} // namespace shoal::harness
