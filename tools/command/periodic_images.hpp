#pragma once

// Turns a search in a skewed periodic cell into one in open space, by copying the points that lie near its faces.

#include "formats/points/cell.hpp"

namespace shoal::harness::command {

struct PeriodicImages {
    /// The points, wrapped into the cell and in their order, and then their copies around it.
    std::vector<Vector3> points;
    /// For each copy, the index of the point that it was made from.
    std::vector<std::size_t> originals;
    /// The radius to search. It is less than the one asked for if every nearest image is closer.
    double radius = 0;
    /// Whether several images of one point may lie within that radius of another.
    bool has_repeats = false;
};

/// Makes enough copies that a search in open space finds, for each point, the nearest image of every other point
/// within `radius`. Throws if the cell is flat.
[[nodiscard]] PeriodicImages periodic_images(const std::vector<Vector3>& points, Cell cell, double radius);

} // namespace shoal::harness::command
