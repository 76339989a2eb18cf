#pragma once

#include "formats/points/cell.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

/// Each list has an item for each atom, or is empty if the file lacks that property.
struct XyzFile {
    /// Unset if the file says nothing of it. An edge that is periodic, but not given, is 0.
    std::optional<Cell> cell;
    std::vector<Vector3> positions;
    std::vector<std::string> species;
    std::vector<double> masses;
    std::vector<Vector3> velocities;
    std::vector<Vector3> momenta;
    /// Of the line that gives the cell and the columns.
    std::size_t header_line = 2;
    bool has_undeclared_columns = false;
    /// What the file holds that was not used, for the user to be told.
    std::vector<std::string> notes;
};

/// Reads the first frame of a plain or extended XYZ file. Errors start with `name` and the line's number.
[[nodiscard]] XyzFile parse_xyz(std::string_view text, const std::string& name);

} // namespace shoal::harness
