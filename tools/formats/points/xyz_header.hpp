#pragma once

#include "formats/points/cell.hpp"

#include <cstddef>
#include <optional>
#include <string_view>

namespace shoal::harness {

/// The first column of each property that is read. Those of a plain file are the default.
struct XyzColumns {
    std::optional<std::size_t> species = 0;
    std::optional<std::size_t> position = 1;
    std::optional<std::size_t> atomic_number;
    std::optional<std::size_t> mass;
    std::optional<std::size_t> velocity;
    std::optional<std::size_t> momentum;
    /// Set if the file declares its columns.
    std::optional<std::size_t> count;
};

/// What an XYZ file's second line says.
struct XyzHeader {
    /// Unset if the line says nothing of it. An edge that is periodic, but not given, is 0.
    std::optional<Cell> cell;
    XyzColumns columns;
};

/// Reads extended XYZ's Lattice, Properties and pbc, or `cell: Lx Ly Lz`. Its errors leave the line's number out.
[[nodiscard]] XyzHeader parse_xyz_header(std::string_view line);

} // namespace shoal::harness
