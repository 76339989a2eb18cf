#pragma once

// A grid's geometry, written the slow and obvious way.

#include <shoal/spatial.hpp>

namespace test {

template <std::size_t Dim>
struct PlainGrid {
    using Cell = std::array<int, Dim>;

    /// Each axis has up to `most` cells, and an edge of any kind.
    PlainGrid(shoal::Random& random, Cell most) {
        options.spacing = 0.25 * (1 + random.below(8));
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            options.cells.at(axis) = random.chance(0.3) ? most[axis] : 1 + random.below(most[axis]);
            options.edges.at(axis) = static_cast<shoal::GridEdge>(random.below(3));
            options.origin.at(axis) = random.below(9) - 4;
        }
        for (int number = 0; number < count(0) * count(1) * (Dim == 3 ? count(2) : 1); ++number) {
            Cell& cell = cells.emplace_back();
            for (int axis = 0, rest = number; axis < int{Dim}; rest /= count(axis++)) {
                cell.at(axis) = rest % count(axis);
            }
        }
    }

    [[nodiscard]] int count(std::size_t axis) const { return static_cast<int>(options.cells.at(axis)); }
    [[nodiscard]] bool wraps(std::size_t axis) const { return options.edges.at(axis) == shoal::GridEdge::periodic; }

    /// The number of the cell that any coordinates show, or none beyond a fixed edge.
    [[nodiscard]] std::optional<std::size_t> shown_at(Cell cell) const {
        std::size_t number = 0;
        for (std::size_t axis = Dim; axis-- > 0;) {
            int& x = cell.at(axis);
            while (x < 0 || x >= count(axis)) {
                if (options.edges.at(axis) == shoal::GridEdge::fixed) {
                    return std::nullopt;
                }
                const int mirrored = x < 0 ? -1 - x : (2 * count(axis)) - 1 - x;
                const int wrapped = x + (x < 0 ? count(axis) : -count(axis));
                x = wraps(axis) ? wrapped : mirrored;
            }
            number = (number * count(axis)) + x;
        }
        return number;
    }

    [[nodiscard]] bool is_around(const Cell& centre, const Cell& cell, shoal::GridNeighborhood around) const {
        int longest = 0;
        int sum = 0;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const int gap = std::abs(cell[axis] - centre[axis]);
            const int nearest = wraps(axis) ? std::min(gap, count(axis) - gap) : gap;
            longest = std::max(longest, nearest);
            sum += nearest;
        }
        return (around.is_von_neumann ? sum : longest) <= around.radius && (sum != 0 || around.has_centre);
    }

    shoal::GridOptions options;
    /// In the order of their numbers.
    std::vector<Cell> cells;
};

} // namespace test
