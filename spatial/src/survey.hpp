#pragma once

// What a sample says of the bulk of the points. The few that differ become strays, instead of stretching the grid.

#include <shoal/spatial/detail/shapes.hpp>

#include <vector>

namespace shoal::detail {

struct Survey {
    Bounds core;
    Triple largest_extent{};
};

/// These reorder their sample, which is not empty.
[[nodiscard]] std::array<double, 2> bulk_span(std::span<double> coordinates);
[[nodiscard]] double bulk_extent(std::span<double> extents);

template <class Real, std::size_t Dim>
Survey survey(const Shapes<Real, Dim>& shapes, const std::array<Real, Dim>& half_box) {
    const std::size_t population = shapes.centres.size();
    const std::size_t count = std::min(population, std::clamp<std::size_t>(population / 64, 128, 1024));
    std::vector<Shape<Real, Dim>> sample;
    sample.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        // Scattered, since an even stride can fall in step with a lattice.
        if (const Shape<Real, Dim> shape = shapes[count == population ? i : scramble(i) % population];
            shape.is_valid()) {
            sample.push_back({wrap_into(shape.centre, half_box), shape.half_sizes});
        }
    }
    Survey found;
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
