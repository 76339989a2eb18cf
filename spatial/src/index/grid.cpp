#include "buckets.hpp"

#include <shoal/kernel/math.hpp>
#include <shoal/spatial/detail/index/grid.hpp>

#include <numbers>

namespace shoal::detail {
namespace {

constexpr double buckets_per_point = 2;
constexpr double most_buckets = 0x1p31 - 1;
/// This is far beyond any useful grid, and small enough that cell numbers stay exact in a double.
constexpr double most_cells_per_axis = 0x1p40;
/// The points in a cell of the default size. Testing a vector of points costs no more than testing one.
constexpr double points_per_cell = 3;
constexpr double most_slices = 4;
/// Keeps a cell's size and its inverse finite.
constexpr double shortest_cell = 0x1p-1000;

struct Spread {
    /// The side of a cube that holds one point, or 0 if they are all in one place.
    double spacing = 0;
    int axes = 1;

    [[nodiscard]] double cell_size() const noexcept { return spacing * math::pow(points_per_cell, 1.0 / axes); }
};

/// An axis that is thinner than a cell doesn't count, so that a slab is treated as a plane.
Spread spread_of(Triple lengths, std::size_t population) {
    std::ranges::sort(lengths, std::greater{});
    Spread spread;
    double log_volume = -math::log(static_cast<double>(std::max<std::size_t>(1, population)));
    for (int axis = 0; axis < 3 && lengths[axis] > spread.cell_size(); ++axis) {
        log_volume += math::log(lengths[axis]);
        spread = {math::exp(log_volume / (axis + 1)), axis + 1};
    }
    return spread;
}

/// Halves the longest axis until the table is in proportion to the population.
Triple table_shape(Triple buckets, std::size_t population) {
    const double limit = std::clamp(buckets_per_point * static_cast<double>(population), 64.0, most_buckets);
    while (buckets[0] * buckets[1] * buckets[2] > limit) {
        double& longest = *std::ranges::max_element(buckets);
        longest = std::floor(longest / 2);
    }
    return buckets;
}

} // namespace

void Grid::fit(const Bounds& core, std::size_t population, double wanted_cell, std::size_t dimensions) {
    Triple lengths{};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        lengths[axis] = std::min(core.high[axis] - core.low[axis], 2 * axes[axis].half_side);
    }
    const Spread spread = spread_of(lengths, population);
    spacing = std::max(spread.spacing, shortest_cell);
    spread_axes = spread.axes;
    const double natural = std::max(spread.cell_size(), std::ranges::max(largest_extent));
    cell_size = std::max(wanted_cell != 0 ? wanted_cell : natural, shortest_cell);

    Triple cells{1, 1, 1};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        const double side = 2 * axes[axis].half_side;
        const double count =
            std::isfinite(side) ? side / cell_size : (lengths[axis] / cell_size) + (wanted_cell != 0 ? 1 : 0.5);
        cells[axis] = std::clamp(std::floor(count), 1.0, most_cells_per_axis);
    }
    // A row of cells is one run however finely it is cut, and finer cuts bring its ends closer to a lookup's.
    const double slices =
        std::clamp(std::floor(static_cast<double>(population) / (points_per_cell * cells[0] * cells[1] * cells[2])),
                   1.0, most_slices);
    cells[0] *= slices;
    const Triple buckets = table_shape(cells, population);
    for (std::size_t index = 0; index < dimensions; ++index) {
        GridAxis& axis = axes[index];
        axis.buckets = static_cast<std::uint32_t>(buckets[index]);
        if (std::isfinite(axis.half_side)) {
            const double in_box = std::floor(cells[index] / buckets[index]) * buckets[index];
            axis.origin = -3 * axis.half_side;
            axis.cells_per_unit = in_box / 2 / axis.half_side;
            axis.last = (3 * in_box) - 1;
            axis.skipped = static_cast<std::int64_t>(in_box);
            axis.slack = axis.half_side * 0x1p-46;
        } else {
            const double cut = cell_size / (index == 0 ? slices : 1);
            const double width = wanted_cell != 0 ? cut : std::max(cut, lengths[index] / cells[index]);
            axis.origin = core.low[index] + ((lengths[index] - (cells[index] * width)) / 2);
            axis.cells_per_unit = 1 / width;
            axis.last = cells[index] - 1;
        }
        axis.unfolded = {static_cast<double>(axis.skipped), buckets[index]};
        side_by_side.origin[index] = axis.origin;
        side_by_side.cells_per_unit[index] = axis.cells_per_unit;
        side_by_side.last[index] = std::min(axis.last, AxisLanes::highest_cell);
        side_by_side.skipped[index] = static_cast<std::uint32_t>(axis.skipped);
        side_by_side.buckets[index] = axis.unfolded[0] + buckets[index] <= AxisLanes::highest_cell ? axis.buckets : 0;
        side_by_side.slack[index] = axis.slack;
    }
}

BucketRanges Grid::folded_ranges(const Region& region) const noexcept {
    BucketRanges found;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        if (const GridAxis& axis = axes[index]; axis.buckets > 1) {
            const auto [low, high] = places(region, index);
            const std::int64_t first = cell_at(axis, low);
            found[index] = {fold(axis, first), static_cast<std::uint32_t>(std::min<std::int64_t>(
                                                   cell_at(axis, high) - first + 1, axis.buckets))};
        }
    }
    return found;
}

std::array<double, 2> Grid::core_on(std::size_t index) const noexcept {
    const GridAxis& axis = axes[index];
    if (std::isfinite(axis.half_side)) {
        return {-unbounded, unbounded};
    }
    const double length = (axis.last + 1) / axis.cells_per_unit;
    const double rounding = (std::abs(axis.origin) + length) * 0x1p-48;
    return {axis.origin - rounding, axis.origin + length + rounding};
}

Triple Grid::gaps_to_core(const Bounds& box) const noexcept {
    Triple gaps{};
    for (std::size_t axis = 0; axis < gaps.size(); ++axis) {
        const auto [low, high] = core_on(axis);
        gaps[axis] = std::max({0.0, low - box.high[axis], box.low[axis] - high});
    }
    return gaps;
}

double Grid::radius_for(std::size_t count) const noexcept {
    constexpr std::array unit_ball{2.0, std::numbers::pi, 4 * std::numbers::pi / 3};
    const double volume = static_cast<double>(count) / unit_ball[spread_axes - 1];
    // Clusters that lie far apart are denser than `spacing` says, and the user's cell size may know better.
    return std::min(spacing, cell_size) * math::pow(volume, 1.0 / spread_axes);
}

double Grid::table_span() const noexcept {
    double span = 0;
    for (const GridAxis& axis : axes) {
        span = std::max(span, axis.buckets > 1 ? axis.buckets / axis.cells_per_unit : 0);
    }
    return span;
}

template <class Real, std::size_t Dim>
std::uint32_t bucket_at(const Grid& grid, const std::array<Real, Dim>& half_box,
                        const std::array<Real, Dim>& point) noexcept {
    return bucket_of(grid, wrap_into(point, half_box));
}

template std::uint32_t bucket_at(const Grid&, const std::array<float, 2>&, const std::array<float, 2>&) noexcept;
template std::uint32_t bucket_at(const Grid&, const std::array<float, 3>&, const std::array<float, 3>&) noexcept;
template std::uint32_t bucket_at(const Grid&, const std::array<double, 2>&, const std::array<double, 2>&) noexcept;
template std::uint32_t bucket_at(const Grid&, const std::array<double, 3>&, const std::array<double, 3>&) noexcept;

} // namespace shoal::detail
