#pragma once

// Reading a column around a point. The arithmetic is written once, for one point and for a vector of them.

#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/spatial/detail/grid/field_columns.hpp>
#include <shoal/spatial/detail/grid/places.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// The cell that holds a point, and how far into it the point lies. The point is given in cells, and is not negative.
template <class Real, std::size_t Dim>
struct PointSample {
    PointSample(const std::array<Real, Dim>& point, const CellStrides& strides) noexcept {
        for_each_axis<Dim>([&](std::size_t axis) {
            const auto cell = static_cast<std::int32_t>(point[axis]);
            offset += axis == 0 ? cell : cell * strides[axis];
            fractions[axis] = point[axis] - static_cast<Real>(cell);
        });
    }

    template <class Field>
    [[nodiscard]] Field load(const Field* column) const noexcept {
        return column[offset];
    }

    std::int32_t offset = 0;
    std::array<Real, Dim> fractions;
};

template <class Real, std::size_t Dim>
struct PointSample<xsimd::batch<Real>, Dim> {
    using Vector = xsimd::batch<Real>;

    PointSample(const std::array<Vector, Dim>& points, const CellStrides& strides) noexcept {
        for_each_axis<Dim>([&](std::size_t axis) {
            const LaneArray<Real> lanes = lanes_of(points[axis]);
#pragma GCC unroll 1 // So that it is vectorised.
            for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                offsets[lane] += static_cast<std::int32_t>(lanes[lane]) * (axis == 0 ? 1 : strides[axis]);
            }
            fractions[axis] = points[axis] - xsimd::floor(points[axis]);
        });
    }

    template <class Field>
    [[nodiscard]] Vector load(const Field* column) const noexcept {
        static_assert(std::same_as<Field, Real>, "in lanes, a field's numbers must have the type of the position's");
        return gather_lanes<Real>([&](std::size_t lane) { return column[offsets[lane]]; });
    }

    std::array<std::uint32_t, Vector::size> offsets{};
    std::array<Vector, Dim> fractions;
};

/// Linear along each of the first `Axes`. `column` is shifted so that the sample's cell is the highest of the corners.
template <std::size_t Axes, class Field>
auto interpolate(const auto& sample, const Field* column, const CellStrides& strides) noexcept {
    if constexpr (Axes == 0) {
        return sample.load(column);
    } else {
        const auto low = interpolate<Axes - 1>(sample, column - (Axes == 1 ? 1 : strides[Axes - 1]), strides);
        const auto high = interpolate<Axes - 1>(sample, column, strides);
        return low + ((high - low) * static_cast<std::remove_const_t<decltype(low)>>(sample.fractions[Axes - 1]));
    }
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
