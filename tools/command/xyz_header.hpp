#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace shoal::command {

/// What an XYZ file's second line says.
struct XyzHeader {
    /// 0 on an open axis.
    std::array<double, 3> box{};
    /// Each is the first of three columns.
    std::size_t position_column = 1;
    std::optional<std::size_t> velocity_column;
    /// Set if the line declares the columns.
    std::optional<std::size_t> column_count;
    bool has_momenta = false;
};

/// Reads extended XYZ's Lattice, Properties and pbc, or `cell: Lx Ly Lz`. Its errors leave the line's number out.
[[nodiscard]] XyzHeader parse_xyz_header(std::string_view line);

} // namespace shoal::command
