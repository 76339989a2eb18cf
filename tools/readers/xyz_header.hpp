#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace shoal::command {

/// With `positions`, the box is not read, so it may be missing or skewed, and velocities are not missed.
enum class XyzParts : std::uint8_t { all, positions };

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
    bool mentions_box = false;
};

/// Reads extended XYZ's Lattice, Properties and pbc, or `cell: Lx Ly Lz`. Its errors leave the line's number out.
[[nodiscard]] XyzHeader parse_xyz_header(std::string_view line, XyzParts parts);

} // namespace shoal::command
