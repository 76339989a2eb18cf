#pragma once

// The options and the terms with which grids are declared and searched.

#include <array>
#include <cstdint>

namespace shoal {

/// What lies beyond the two ends of an axis. Agents can't cross an edge unless it is periodic.
enum class GridEdge : std::uint8_t {
    /// A mirror image of the cells inside, so nothing flows out.
    no_flux,
    /// The cells at the other end.
    periodic,
    /// Cells that keep a given value.
    fixed,
};

/// A plane leaves out the third entry of each array.
struct GridOptions {
    std::array<std::int64_t, 3> cells{};
    std::array<GridEdge, 3> edges{};
    /// The side of a cell.
    double spacing = 1;
    /// The low corner of the first cell.
    std::array<double, 3> origin{};
};

/// The cells around a cell.
struct GridNeighborhood {
    /// A square or a cube: 8 cells in a plane, at a radius of 1.
    [[nodiscard]] static constexpr GridNeighborhood moore(int radius = 1) noexcept { return {radius, false}; }
    /// Those at most so many steps along the axes away: 4 cells in a plane, at a radius of 1.
    [[nodiscard]] static constexpr GridNeighborhood von_neumann(int radius = 1) noexcept { return {radius, true}; }
    /// The same cells, and the one in the middle too.
    [[nodiscard]] constexpr GridNeighborhood with_centre() const noexcept { return {radius, is_von_neumann, true}; }

    int radius = 1;
    bool is_von_neumann = false;
    bool has_centre = false;
};

/// In an `OccupancyGrid`'s declaration: a second member in a cell is an error.
struct OnePerCell {};

} // namespace shoal
