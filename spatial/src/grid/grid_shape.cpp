#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/grid/grid_shape.hpp>

#include <cmath>
#include <numeric>
#include <sstream>

namespace shoal::detail {
namespace {

/// A float still tells neighbouring cells apart.
constexpr std::int64_t most_along_axis = std::int64_t{1} << 23U;
constexpr std::int64_t most_in_grid = std::int64_t{1} << 30U;

std::string axis_name(std::size_t axis) { return {"xyz"[axis]}; }

std::string number_text(double number) {
    std::ostringstream text;
    text.precision(9);
    text << number;
    return text.str();
}

} // namespace

GridShape::GridShape(const GridOptions& given, std::size_t axes, const std::type_info& owner)
    : dimensions(axes), options(given), name(&owner) {
    if (axes == 2 && given.cells[2] != 0 && given.cells[2] != 1) {
        refuse("has two dimensions, but was given cells along z");
    }
    const auto is_usable = [](double x) { return std::abs(x) < 1e30; };
    if (!(given.spacing > 1e-30) || !is_usable(given.spacing) || !std::ranges::all_of(given.origin, is_usable)) {
        refuse("needs a spacing between 1e-30 and 1e30, and an origin within 1e30 of zero");
    }
    std::int64_t count = 1;
    cells = {1, 1, 1};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        if (given.cells[axis] < 1 || given.cells[axis] > most_along_axis) {
            refuse("has " + std::to_string(given.cells[axis]) + " cells along " + axis_name(axis) +
                   ", but an axis has from 1 to 2^23");
        }
        if (given.edges[axis] > GridEdge::fixed) {
            refuse("has an edge that is no GridEdge");
        }
        count *= given.cells[axis];
        if (count > most_in_grid) {
            refuse("would have more than 2^30 cells, which is the limit");
        }
        cells[axis] = static_cast<std::int32_t>(given.cells[axis]);
    }
    cell_count = static_cast<std::uint32_t>(count);
}

CellTriple GridShape::wrap_cell(std::int64_t x, std::int64_t y, std::int64_t z, Entity holder) const {
    require_cells();
    const std::array given{x, y, z};
    CellTriple wrapped{};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        if (!wraps(axis) && (given[axis] < 0 || given[axis] >= cells[axis])) {
            refuse("has no cell " + cell_text(x, y, z) + (holder ? ", where entity " + to_string(holder) + " is" : "") +
                   ": " + axis_name(axis) + " runs from 0 to " + std::to_string(cells[axis] - 1) +
                   ", and is not periodic");
        }
        wrapped[axis] = static_cast<std::int32_t>(((given[axis] % cells[axis]) + cells[axis]) % cells[axis]);
    }
    return wrapped;
}

template <std::floating_point Real>
Real GridShape::wrap_position(std::size_t axis, Real x) const {
    require_cells();
    const double count = cells[axis];
    const auto low = static_cast<Real>(options.origin[axis]);
    const auto high = static_cast<Real>(options.origin[axis] + (count * options.spacing));
    double scaled = (static_cast<double>(x) - low) / options.spacing;
    // The caller may have rounded its way to the far wall differently.
    const Real slack = (std::abs(low) + std::abs(high)) * std::numeric_limits<Real>::epsilon();
    if (!std::isfinite(scaled) || (!wraps(axis) && (x < low || x > high + slack))) {
        refuse("has no cell at " + axis_name(axis) + " = " + number_text(x) + ": that axis runs from " +
               number_text(low) + " to " + number_text(high) + (wraps(axis) ? "" : ", and is not periodic"));
    }
    if (wraps(axis)) {
        scaled = std::fmod(scaled, count);
        scaled += scaled < 0 ? count : 0;
    }
    return std::min(static_cast<Real>(scaled), std::nextafter(static_cast<Real>(count), Real{0}));
}

template float GridShape::wrap_position(std::size_t, float) const;
template double GridShape::wrap_position(std::size_t, double) const;

std::vector<std::uint32_t> GridShape::draw_cells(std::size_t count, Random& random) const {
    if (count > cell_count) {
        refuse("has " + std::to_string(cell_count) + " cells, so " + std::to_string(count) +
               " different ones can't be drawn");
    }
    std::vector<std::uint32_t> numbers(cell_count);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::size_t drawn = 0; drawn < count; ++drawn) {
        std::swap(numbers[drawn], numbers[drawn + random.below(cell_count - drawn)]);
    }
    numbers.resize(count);
    return numbers;
}

void GridShape::require_cells() const {
    if (cell_count == 0) {
        refuse("has been moved from: use the one in the world, or insert a copy");
    }
}

void GridShape::require_nameable(std::int64_t most, const std::type_info& place) const {
    if (std::ranges::max(cells) - 1 > most) {
        refuse("has " + std::to_string(std::ranges::max(cells)) + " cells along an axis, but the fields of " +
               name_of(place) + " go only up to " + std::to_string(most));
    }
}

void GridShape::refuse(const char* cause) const { refuse(std::string(cause)); }

void GridShape::refuse(const std::string& cause) const { throw Error(name_of(*name) + ' ' + cause); }

void throw_beyond_reach(const std::type_info& field, int reach) {
    throw Error("a stencil of " + name_of(field) + " reads further than the field's reach of " + std::to_string(reach) +
                ": raise that, as in GridField<T, 2, 3>");
}

std::string GridShape::cell_text(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return '(' + std::to_string(x) + ", " + std::to_string(y) + (dimensions == 3 ? ", " + std::to_string(z) : "") + ')';
}

} // namespace shoal::detail
