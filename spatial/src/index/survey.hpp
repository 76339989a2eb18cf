#pragma once

// Estimates from a sample where the bulk of the points lies, and how large their extents are. The few points that
// differ then become outliers, instead of stretching the grid.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/kernel/math.hpp>
#include <shoal/spatial/detail/index/shapes.hpp>

#include <vector>

namespace shoal::detail {

struct Survey {
    Bounds core;
    Triple largest_extent{};
    /// About how far a point usually is from its nearest neighbour.
    double neighbor_distance = 0;
};

/// These two reorder their sample, which must not be empty.
[[nodiscard]] std::array<double, 2> bulk_span(std::span<double> coordinates);
[[nodiscard]] double bulk_extent(std::span<double> extents);

/// Returns the median distance from a point to its nearest neighbour, over a few points of the sample.
template <class Real, std::size_t Dim>
double usual_neighbor_distance(std::span<const Shape<Real, Dim>> sample, const std::array<Real, Dim>& half_box,
                               const LoopRunner& runner) {
    std::array<double, 9> nearest{};
    runner.run(sample.size() > 2 * nearest.size() ? nearest.size() : 0, [&](std::size_t probe) {
        const Shape<Real, Dim>& from = sample[probe * sample.size() / nearest.size()];
        Real least = std::numeric_limits<Real>::max();
        for (const Shape<Real, Dim>& to : sample) {
            least = &to != &from ? std::min(least, length_squared(nearest_offset(from.centre, to.centre, half_box)))
                                 : least;
        }
        nearest[probe] = std::sqrt(least);
    });
    std::ranges::sort(nearest);
    return nearest[nearest.size() / 2];
}

template <class Real, std::size_t Dim>
Survey survey(const Shapes<Real, Dim>& shapes, const std::array<Real, Dim>& half_box, bool finds_neighbor_distance,
              const LoopRunner& runner) {
    constexpr std::size_t largest_sample = 1024;
    const std::size_t population = shapes.centres.size();
    const std::size_t count = std::min(population, std::clamp<std::size_t>(population / 128, 128, largest_sample));
    // The picks are scattered, since an even stride can fall in step with a lattice.
    std::array<std::uint32_t, largest_sample> picks;
    for (std::size_t i = 0; i < count; ++i) {
        picks[i] = static_cast<std::uint32_t>(count == population ? i : ((scramble(i) >> 32U) * population) >> 32U);
        fetch_soon(&shapes.centres[picks[i]]);
    }
    std::vector<Shape<Real, Dim>> sample;
    sample.reserve(count);
    for (const std::uint32_t pick : std::span(picks).first(count)) {
        if (const Shape<Real, Dim> shape = shapes[pick]; shape.is_valid()) {
            sample.push_back({wrap_into(shape.centre, half_box), shape.half_sizes});
        }
    }
    Survey found;
    const double share = static_cast<double>(count) / static_cast<double>(std::max<std::size_t>(1, population));
    if (finds_neighbor_distance) {
        const LoopRunner serial;
        found.neighbor_distance =
            usual_neighbor_distance<Real, Dim>(sample, half_box, count == largest_sample ? runner : serial) *
            math::pow(share, 1.0 / Dim);
    }
    std::vector<double> values(sample.size());
    for (std::size_t axis = 0; axis < Dim && !sample.empty(); ++axis) {
        std::ranges::transform(sample, values.begin(),
                               [axis](const Shape<Real, Dim>& shape) { return shape.centre[axis]; });
        const auto [low, high] = bulk_span(values);
        found.core.low[axis] = low;
        found.core.high[axis] = high;
        if (shapes.kind != ExtentKind::none) {
            std::ranges::transform(sample, values.begin(),
                                   [axis](const Shape<Real, Dim>& shape) { return shape.half_sizes[axis]; });
            found.largest_extent[axis] = bulk_extent(values);
        }
    }
    return found;
}

} // namespace shoal::detail
