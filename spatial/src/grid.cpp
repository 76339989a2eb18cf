#include <shoal/spatial/detail/grid.hpp>

#include <vector>

namespace shoal::detail {
namespace {

constexpr std::size_t most_samples = 512;
constexpr double buckets_per_point = 2;
constexpr double most_buckets = 0x1p31;
/// Far beyond any useful grid, and small enough that cell numbers stay exact.
constexpr double most_cells_per_axis = 0x1p40;

struct Extent {
    double low = 0;
    double length = 0;
};

/// Of the bulk of the points: the few beyond it fold back onto the table, instead of stretching it.
template <class Point>
Extent bulk_extent(std::span<const Point> points, std::size_t axis) {
    std::vector<double> sample;
    const std::size_t count = std::min(points.size(), most_samples);
    for (std::size_t i = 0; i < count; ++i) {
        // Scattered, since an even stride can fall in step with a lattice.
        const double x = points[count == points.size() ? i : scramble(i) % points.size()][axis];
        if (std::isfinite(x)) {
            sample.push_back(std::clamp(x, -0x1p1000, 0x1p1000));
        }
    }
    if (sample.empty()) {
        return {};
    }
    const auto trimmed = static_cast<std::ptrdiff_t>(sample.size() / 50);
    std::ranges::nth_element(sample, sample.begin() + trimmed);
    const double low = sample.begin()[trimmed];
    std::ranges::nth_element(sample, sample.end() - 1 - trimmed);
    const double length = sample.end()[-1 - trimmed] - low;
    return {low - (0.05 * length), 1.1 * length};
}

/// Halves the longest axis until the table is in proportion to the population.
std::array<double, 3> table_shape(std::array<double, 3> buckets, std::size_t population) {
    const double limit = std::clamp(buckets_per_point * static_cast<double>(population), 64.0, most_buckets);
    while (buckets[0] * buckets[1] * buckets[2] > limit) {
        double& longest = *std::ranges::max_element(buckets);
        longest = std::floor(longest / 2);
    }
    return buckets;
}

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Grid<Real, Dim>::fit(std::span<const Point> points, double cell_size) {
    std::array<double, 3> cells{1, 1, 1};
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const double half = half_box[axis];
        const Extent extent = std::isfinite(half) ? Extent{-half, 2 * half} : bulk_extent(points, axis);
        const double partial_cell = std::isfinite(half) ? 0 : 1;
        cells[axis] = std::clamp(std::floor(extent.length / cell_size) + partial_cell, 1.0, most_cells_per_axis);
        axes[axis].origin = extent.low;
    }
    const std::array<double, 3> buckets = table_shape(cells, points.size());
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        axes[axis].buckets = static_cast<std::uint32_t>(buckets[axis]);
        const double whole_folds = std::floor(cells[axis] / buckets[axis]) * buckets[axis];
        axes[axis].cells_per_unit = std::isfinite(half_box[axis]) ? whole_folds / 2 / half_box[axis] : 1 / cell_size;
    }
}

template struct Grid<float, 2>;
template struct Grid<float, 3>;
template struct Grid<double, 2>;
template struct Grid<double, 3>;

} // namespace shoal::detail
