#pragma once

// Turns a search in a skewed periodic cell into one in open space, by copying the points that lie near its faces.

#include "readers/cell.hpp"

namespace shoal::command {

struct PeriodicImages {
    /// The points, wrapped into the cell and in their order, and then their copies around it.
    std::vector<Vector3> points;
    /// By copy, the index of its point.
    std::vector<std::size_t> originals;
    /// The radius to search. It is less than the one asked for if every nearest image is closer.
    double radius = 0;
    /// Whether several images of one point may lie within that radius of another.
    bool has_repeats = false;
};

/// Each point has the nearest image of each other one beside it, if that is within `radius`. Throws if the cell is
/// flat.
[[nodiscard]] PeriodicImages periodic_images(const std::vector<Vector3>& points, Cell cell, double radius);

} // namespace shoal::command
