#pragma once

// The geometry that `GridField` and `OccupancyGrid` have in common.

#include <shoal/kernel/random.hpp>
#include <shoal/spatial/detail/grid/grid_shape.hpp>
#include <shoal/spatial/detail/grid/places.hpp>
#include <shoal/spatial/detail/index/visitor.hpp>

#include <limits>
#include <optional>

namespace shoal::detail {

/// A place beyond a periodic edge stands for the one across it. One beyond any other edge is an error.
template <std::size_t Dim>
class Lattice {
    static_assert(Dim == 2 || Dim == 3, "a grid has two or three dimensions");

public:
    using Coordinates = std::array<int, Dim>;

    [[nodiscard]] const GridOptions& options() const noexcept { return shape_.options; }
    [[nodiscard]] std::size_t cell_count() const noexcept { return shape_.cell_count; }

    template <AnyPlace<Dim> Place = BracedCell<Dim>>
    [[nodiscard]] Coordinates cell_of(const Place& place) const {
        Coordinates cell;
        if constexpr (RealPlace<Place, Dim>) {
            const auto in_cells = scaled(numbers_of(place));
            for_each_axis<Dim>([&](std::size_t axis) { cell[axis] = static_cast<int>(in_cells[axis]); });
        } else {
            cell = checked_cell(numbers_of(place));
        }
        return cell;
    }
    template <AnyPlace<Dim> Place = BracedCell<Dim>>
    [[nodiscard]] std::array<double, Dim> centre_of(const Place& place) const {
        return centre_of_cell(cell_of(place));
    }

    /// Cells are numbered from 0, along x, then y, then z.
    template <AnyPlace<Dim> Place = BracedCell<Dim>>
    [[nodiscard]] std::uint32_t cell_number(const Place& place) const {
        return number_of(cell_of(place));
    }

    /// The cell that lies `offset` from another, unless that is off the grid.
    template <WholePlace<Dim> Place = Coordinates>
    [[nodiscard]] std::optional<Place> shifted(const Place& cell, const Coordinates& offset) const {
        const Coordinates from = nameable_cell(cell);
        std::array<std::uint32_t, Dim> to;
        for_each_axis<Dim>([&](std::size_t axis) {
            to[axis] = static_cast<std::uint32_t>(from[axis]) + static_cast<std::uint32_t>(offset[axis]);
        });
        if (is_inside(to)) [[likely]] {
            return place_at<Place>(to);
        }
        bool exists = true;
        for_each_axis<Dim>([&](std::size_t axis) {
            if (const int count = shape_.cells[axis]; to[axis] >= static_cast<std::uint32_t>(count)) {
                exists &= shape_.wraps(axis);
                to[axis] = static_cast<std::uint32_t>((from[axis] + (offset[axis] % count) + count) % count);
            }
        });
        return exists ? std::optional(place_at<Place>(to)) : std::nullopt;
    }

    /// Calls `visit(cell)` once for each cell of the neighbourhood that is on the grid, until it returns false.
    template <WholePlace<Dim> Place = Coordinates, std::invocable<const Place&> Visit>
    void each_cell_around(const Place& centre, GridNeighborhood around, Visit visit) const {
        visit_around(nameable_cell(centre), around, [&](const Coordinates& cell, std::ptrdiff_t /*number*/) {
            return visit_and_continue(visit, place_at<Place>(cell));
        });
    }

    /// One of those cells, each as likely. Throws if there is none.
    template <WholePlace<Dim> Place = Coordinates>
    [[nodiscard]] Place random_cell_around(const Place& centre, GridNeighborhood around, Random& random) const {
        const Coordinates from = nameable_cell(centre);
        if (is_clear_of_edges(from, around)) [[likely]] {
            return place_at<Place>(sum_of(from, draw_offset(whole_window(around), around, random)));
        }
        return place_at<Place>(wrapped(sum_of(from, draw_offset(window_around(from, around), around, random))));
    }

    template <WholePlace<Dim> Place = Coordinates>
    [[nodiscard]] Place random_cell(Random& random) const {
        Coordinates cell;
        for_each_axis<Dim>([&](std::size_t axis) { cell[axis] = random.below(shape_.cells[axis]); });
        require_nameable<Place>();
        return place_at<Place>(cell);
    }
    /// So many different cells, in a random order. Throws if there are not that many.
    template <WholePlace<Dim> Place = Coordinates>
    [[nodiscard]] std::vector<Place> random_cells(std::size_t count, Random& random) const {
        require_nameable<Place>();
        std::vector<Place> cells;
        for (const std::uint32_t number : shape_.draw_cells(count, random)) {
            cells.push_back(place_at<Place>(shape_.cell_numbered(number)));
        }
        return cells;
    }

    // One that has been moved from has no cells, so that using it is an error.
    Lattice(const Lattice&) = default;
    Lattice(Lattice&& other) noexcept : shape_(other.shape_), scales_(std::exchange(other.scales_, {})) {
        other.shape_.clear();
    }
    Lattice& operator=(const Lattice&) = default;
    Lattice& operator=(Lattice&& other) noexcept {
        GridShape taken = other.shape_;
        other.shape_.clear();
        shape_ = taken;
        scales_ = std::exchange(other.scales_, {});
        return *this;
    }
    ~Lattice() = default;

protected:
    Lattice(const GridOptions& options, const std::type_info& owner) : shape_(options, Dim, owner) {
        for_each_axis<Dim>([this](std::size_t axis) {
            std::get<Scale<float>>(scales_).set(shape_, axis);
            std::get<Scale<double>>(scales_).set(shape_, axis);
        });
    }

    [[nodiscard]] const GridShape& shape() const noexcept { return shape_; }

    [[nodiscard]] std::array<double, Dim> centre_of_cell(const Coordinates& cell) const noexcept {
        std::array<double, Dim> centre;
        for_each_axis<Dim>([&](std::size_t axis) {
            centre[axis] = options().origin[axis] + ((cell[axis] + 0.5) * options().spacing);
        });
        return centre;
    }

    /// From a position to cells from the origin.
    template <class Real>
    struct Scale {
        void set(const GridShape& shape, std::size_t axis) noexcept {
            origin[axis] = static_cast<Real>(shape.options.origin[axis]);
            cells[axis] = static_cast<Real>(shape.cells[axis]);
            per_unit = static_cast<Real>(1 / shape.options.spacing);
        }

        std::array<Real, Dim> origin;
        std::array<Real, Dim> cells;
        Real per_unit;
    };

    template <class Real>
    [[nodiscard]] const Scale<Real>& scale() const noexcept {
        return std::get<Scale<Real>>(scales_);
    }
    template <class Real>
    [[nodiscard]] Real scaled(std::size_t axis, Real x) const {
        const Real in_cells = (x - scale<Real>().origin[axis]) * scale<Real>().per_unit;
        // As bits, a negative number or a NaN is above any count, so one comparison will do.
        using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
        const bool is_in = std::bit_cast<Bits>(in_cells) < std::bit_cast<Bits>(scale<Real>().cells[axis]);
        return is_in ? in_cells : shape_.wrap_position(axis, x);
    }
    template <class Real>
    [[nodiscard]] std::array<Real, Dim> scaled(std::array<Real, Dim> position) const {
        for_each_axis<Dim>([&](std::size_t axis) { position[axis] = scaled(axis, position[axis]); });
        return position;
    }

    template <class Number>
    [[nodiscard]] bool is_inside(const std::array<Number, Dim>& cell) const noexcept {
        using Unsigned = std::conditional_t<sizeof(Number) <= 4, std::uint32_t, std::uint64_t>;
        bool is_in = true;
        for_each_axis<Dim>([&](std::size_t axis) {
            is_in &= static_cast<Unsigned>(+cell[axis]) < static_cast<Unsigned>(shape_.cells[axis]);
        });
        return is_in;
    }
    template <class Number>
    [[nodiscard]] Coordinates checked_cell(const std::array<Number, Dim>& cell, Entity holder = {}) const {
        if (!is_inside(cell)) [[unlikely]] {
            auto wide = place_at<std::array<std::int64_t, Dim>>(cell);
            if constexpr (std::unsigned_integral<Number> && sizeof(Number) < sizeof(std::int64_t)) {
                // A step below 0 has left an unsigned number just under its limit.
                constexpr std::int64_t limit = std::int64_t{std::numeric_limits<Number>::max()} + 1;
                for_each_axis<Dim>([&](std::size_t axis) {
                    wide[axis] -=
                        wide[axis] >= shape_.cells[axis] && limit - wide[axis] < wide[axis] - shape_.cells[axis] ? limit
                                                                                                                 : 0;
                });
            }
            return place_at<Coordinates>(shape_.wrap_cell(wide[0], wide[1], Dim == 3 ? wide[Dim - 1] : 0, holder));
        }
        return place_at<Coordinates>(cell);
    }
    [[nodiscard]] std::uint32_t number_of(const Coordinates& cell) const noexcept {
        const auto along = [](int count) { return static_cast<std::uint32_t>(count); };
        const std::uint32_t line = along(cell[1]) + (Dim == 3 ? along(cell[Dim - 1]) * along(shape_.cells[1]) : 0);
        return along(cell[0]) + (line * along(shape_.cells[0]));
    }

    template <class Place>
    void require_nameable() const {
        if constexpr (sizeof(NumberOf<Place>) < sizeof(int)) {
            constexpr int most = std::numeric_limits<NumberOf<Place>>::max();
            if (std::max({shape_.cells[0], shape_.cells[1], shape_.cells[2]}) - 1 > most) [[unlikely]] {
                shape_.require_nameable(most, typeid(Place));
            }
        }
    }

    /// Calls `visit(cell, its number)` until it returns false.
    void visit_around(const Coordinates& centre, GridNeighborhood around,
                      std::predicate<const Coordinates&, std::ptrdiff_t> auto visit) const {
        if (is_clear_of_edges(centre, around)) [[likely]] {
            const std::ptrdiff_t own = number_of(centre);
            const std::ptrdiff_t line = shape_.cells[0];
            const std::ptrdiff_t plane = line * shape_.cells[1];
            visit_window(whole_window(around), around, [=](const Coordinates& offset) {
                return visit(sum_of(centre, offset),
                             own + (offset[1] * line) + (Dim == 3 ? offset[Dim - 1] * plane : 0) + offset[0]);
            });
        } else {
            visit_window(window_around(centre, around), around, [=, this](const Coordinates& offset) {
                const Coordinates cell = wrapped(sum_of(centre, offset));
                return visit(cell, number_of(cell));
            });
        }
    }

    /// Calls `visit(number of the first cell, count)` for runs of cells that make up the neighbourhood and its centre.
    void visit_runs(const Coordinates& centre, GridNeighborhood around,
                    std::invocable<std::ptrdiff_t, int> auto visit) const {
        const std::ptrdiff_t line = shape_.cells[0];
        if (is_clear_of_edges(centre, around)) [[likely]] {
            const std::ptrdiff_t own = number_of(centre);
            visit_lines(whole_window(around), around,
                        [=, plane = line * shape_.cells[1]](int low, int high, int y, int z) {
                            visit(own + (y * line) + (z * plane) + low, high - low + 1);
                            return true;
                        });
            return;
        }
        visit_lines(window_around(centre, around), around, [=, this](int low, int high, int y, int z) {
            const Coordinates first = wrapped(sum_of(centre, place_at<Coordinates>(std::array{low, y, z})));
            const int before_edge = std::min(high - low + 1, shape_.cells[0] - first[0]);
            visit(number_of(first), before_edge);
            visit(number_of(first) - first[0], high - low + 1 - before_edge);
            return true;
        });
    }

private:
    /// The offsets that a neighbourhood's box covers. No two reach one cell, however small a periodic grid is.
    struct Window {
        [[nodiscard]] unsigned length(std::size_t axis) const noexcept {
            return static_cast<unsigned>(high[axis] - low[axis] + 1);
        }

        Coordinates low;
        Coordinates high;
    };

    template <class Place>
    [[nodiscard]] Coordinates nameable_cell(const Place& cell) const {
        require_nameable<Place>();
        return cell_of(cell);
    }

    // Away from the edges the window is whole. With a constant radius, the compiler then unrolls and folds the rest.
    [[nodiscard]] bool is_clear_of_edges(const Coordinates& centre, GridNeighborhood around) const noexcept {
        bool is_clear = around.radius >= 0;
        for_each_axis<Dim>([&](std::size_t axis) {
            is_clear &= std::min(centre[axis], shape_.cells[axis] - 1 - centre[axis]) >= around.radius;
        });
        return is_clear;
    }
    static Window whole_window(GridNeighborhood around) noexcept {
        Window whole;
        whole.low.fill(-around.radius);
        whole.high.fill(around.radius);
        return whole;
    }
    [[nodiscard]] Window window_around(const Coordinates& centre, GridNeighborhood around) const {
        if (around.radius < 0) [[unlikely]] {
            shape_.refuse("was asked for a neighbourhood with a negative radius");
        }
        Window window;
        for_each_axis<Dim>([&](std::size_t axis) {
            const int others = shape_.cells[axis] - 1;
            const int below = shape_.wraps(axis) ? others / 2 : centre[axis];
            window.low[axis] = -std::min(around.radius, below);
            window.high[axis] = std::min(around.radius, others - below);
        });
        return window;
    }
    [[nodiscard]] Coordinates draw_offset(const Window& window, GridNeighborhood around, Random& random) const {
        unsigned count = 1;
        unsigned own = 0;
        for_each_axis<Dim>([&](std::size_t axis) {
            own += count * static_cast<unsigned>(-window.low[axis]);
            count *= window.length(axis);
        });
        const unsigned left_out = around.has_centre ? 0 : 1;
        if (count == left_out) [[unlikely]] {
            shape_.refuse("has no cell in that neighbourhood, so none can be drawn");
        }
        Coordinates offset;
        do {
            unsigned drawn = random.below(count - left_out);
            drawn += drawn >= own ? left_out : 0;
            for_each_axis<Dim>([&](std::size_t axis) {
                offset[axis] =
                    window.low[axis] + static_cast<int>(axis + 1 < Dim ? drawn % window.length(axis) : drawn);
                drawn /= window.length(axis);
            });
        } while (around.is_von_neumann && steps_in(offset) > around.radius);
        return offset;
    }

    static Coordinates sum_of(Coordinates cell, const Coordinates& offset) noexcept {
        for_each_axis<Dim>([&](std::size_t axis) { cell[axis] += offset[axis]; });
        return cell;
    }
    /// For a cell that is less than a period off the grid.
    [[nodiscard]] Coordinates wrapped(Coordinates cell) const noexcept {
        for_each_axis<Dim>([&](std::size_t axis) {
            const int count = shape_.cells[axis];
            cell[axis] += (cell[axis] < 0 ? count : 0) - (cell[axis] >= count ? count : 0);
        });
        return cell;
    }
    static int steps_in(const Coordinates& offset) noexcept {
        return std::abs(offset[0]) + std::abs(offset[1]) + (Dim == 3 ? std::abs(offset[Dim - 1]) : 0);
    }

    /// Calls `visit(lowest x, highest x, y, z)` for each line of offsets, until it returns false.
    static void visit_lines(const Window& window, GridNeighborhood around, auto visit) {
        const int last_z = Dim == 3 ? window.high[Dim - 1] : 0;
        for (int z = Dim == 3 ? window.low[Dim - 1] : 0; z <= last_z; ++z) {
            for (int y = window.low[1]; y <= window.high[1]; ++y) {
                const int reach = around.radius - (around.is_von_neumann ? std::abs(y) + std::abs(z) : 0);
                if (reach >= 0 && !visit(std::max(window.low[0], -reach), std::min(window.high[0], reach), y, z)) {
                    return;
                }
            }
        }
    }
    static void visit_window(const Window& window, GridNeighborhood around, auto visit) {
        visit_lines(window, around, [=](int low, int high, int y, int z) {
            for (int x = low; x <= high; ++x) {
                if ((around.has_centre || (x | y | z) != 0) && !visit(place_at<Coordinates>(std::array{x, y, z}))) {
                    return false;
                }
            }
            return true;
        });
    }

    GridShape shape_;
    std::pair<Scale<float>, Scale<double>> scales_;
};

} // namespace shoal::detail
