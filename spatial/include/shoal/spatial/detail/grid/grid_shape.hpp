#pragma once

#include <shoal/kernel/detail/iteration/cell_blocks.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/spatial/grid_options.hpp>

#include <typeinfo>
#include <vector>

namespace shoal::detail {

/// A grid's options once they are checked, and the rare cases of finding a cell. All arrays have three axes.
struct GridShape {
    /// `owner` is the grid's type, for errors. Throws if the options make no grid.
    GridShape(const GridOptions& given, std::size_t axes, const std::type_info& owner);

    [[nodiscard]] bool wraps(std::size_t axis) const noexcept { return options.edges[axis] == GridEdge::periodic; }
    /// Brings a cell back across the periodic edges. Throws if it is beyond another, and names `holder` unless it is
    /// null.
    [[nodiscard, gnu::cold]] CellTriple wrap_cell(std::int64_t x, std::int64_t y, std::int64_t z,
                                                  Entity holder = {}) const;
    /// The same for one coordinate of a position. Returns it in cells from the origin, and so below the count of cells.
    /// The far wall belongs to the last cell.
    template <std::floating_point Real>
    [[nodiscard, gnu::cold]] Real wrap_position(std::size_t axis, Real x) const;
    [[nodiscard]] CellTriple cell_numbered(std::uint32_t number) const noexcept {
        const auto cell = static_cast<std::int32_t>(number);
        return {cell % cells[0], cell / cells[0] % cells[1], cell / cells[0] / cells[1]};
    }

    /// The numbers of so many different cells.
    [[nodiscard]] std::vector<std::uint32_t> draw_cells(std::size_t count, Random& random) const;

    /// For a grid that is moved from. `require_cells` then throws, as does any search for a cell.
    void clear() noexcept {
        cells = {};
        cell_count = 0;
    }
    void require_cells() const;
    /// Throws unless a whole number up to `most` can name every cell.
    void require_nameable(std::int64_t most, const std::type_info& place) const;
    /// Throws an error that starts with the grid's name.
    [[noreturn]] void refuse(const char* cause) const;
    [[noreturn]] void refuse(const std::string& cause) const;
    [[nodiscard]] std::string cell_text(std::int64_t x, std::int64_t y, std::int64_t z) const;

    CellTriple cells{};
    std::uint32_t cell_count = 0;
    std::size_t dimensions;
    GridOptions options;
    const std::type_info* name;
};

[[noreturn]] void throw_beyond_reach(const std::type_info& field, int reach);

} // namespace shoal::detail
