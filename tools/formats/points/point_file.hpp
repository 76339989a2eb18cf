#pragma once

#include "formats/points/cell.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

struct PointFile {
    /// In the file's order. With two axes, the third is 0.
    std::vector<Vector3> points;
    std::size_t axes = 3;
    /// What the file holds that was not used, for the user to be told.
    std::vector<std::string> notes;
    /// As the file gives it, along the same axes as the points.
    Cell cell;
};

/// Reads a table, or XYZ if the first line is a count. With no `columns`, they are x, y, and z if there is one.
/// Errors start with `name`, and with the line's number if they have one.
[[nodiscard]] PointFile parse_points(std::string_view text, const std::string& name,
                                     const std::vector<std::string>& columns);

} // namespace shoal::harness
