#pragma once

// A system may run over the cells of a grid in place of rows. They are dealt out in blocks too.

#include <shoal/kernel/loop_runner.hpp>

#include <array>
#include <cstdint>

namespace shoal::detail {

/// A number for each axis. A plane has one cell along the third.
using CellTriple = std::array<std::int32_t, 3>;

struct CellBox {
    CellTriple first{};
    CellTriple count{};

    friend bool operator==(const CellBox&, const CellBox&) = default;
};

/// The same stretch of some consecutive lines of one plane. A line runs along the first axis.
struct CellBlock {
    CellTriple first{};
    std::int32_t width = 0;
    std::int32_t lines = 0;
    /// Cells are numbered line by line, across the whole grid.
    std::uint64_t first_number = 0;
    std::uint64_t cells_per_line = 0;
};

/// Where in its block the visited cell lies.
struct CellPlace {
    bool is_cell = false;
    std::ptrdiff_t along = 0;
    std::ptrdiff_t line = 0;
    std::uint64_t number = 0;
};

/// Cuts a grid into blocks, by its shape alone.
class CellBlocks {
public:
    CellBlocks() = default;
    explicit CellBlocks(CellTriple cells) noexcept : CellBlocks(cells, {{}, cells}) {}
    /// Covers only a box of the grid's cells, which may be empty.
    CellBlocks(CellTriple grid, const CellBox& box) noexcept
        : grid_(grid), box_(box), width_(std::clamp(box.count[0], 1, most_cells)), lines_(most_cells / width_),
          per_line_(divide_up(box.count[0], width_)), per_plane_(per_line_ * divide_up(box.count[1], lines_)) {}

    [[nodiscard]] std::size_t size() const noexcept { return per_plane_ * box_.count[2]; }

    [[nodiscard]] CellBlock operator[](std::size_t block) const noexcept {
        const auto x = static_cast<std::int32_t>(block % per_line_) * width_;
        const auto y = static_cast<std::int32_t>(block % per_plane_ / per_line_) * lines_;
        const CellTriple first{box_.first[0] + x, box_.first[1] + y,
                               box_.first[2] + static_cast<std::int32_t>(block / per_plane_)};
        const std::uint64_t length = grid_[0];
        return {first, std::min(width_, box_.count[0] - x), std::min(lines_, box_.count[1] - y),
                first[0] + (length * (first[1] + (static_cast<std::uint64_t>(grid_[1]) * first[2]))), length};
    }

    friend bool operator==(const CellBlocks&, const CellBlocks&) = default;

private:
    /// More than a block has rows, since the work on a cell is often a few instructions on a byte.
    static constexpr std::int32_t most_cells = 4096;

    CellTriple grid_{};
    CellBox box_;
    std::int32_t width_ = 0;
    std::int32_t lines_ = 0;
    std::size_t per_line_ = 0;
    std::size_t per_plane_ = 0;
};

} // namespace shoal::detail
