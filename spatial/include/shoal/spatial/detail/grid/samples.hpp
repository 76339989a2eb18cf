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
    PointSample(const std::array<Real, Dim>& point, const FieldColumns& columns, Stretch stretch = {}) {
        CellTriple cell{};
        for_each_axis<Dim>([&](std::size_t axis) {
            cell[axis] = static_cast<std::int32_t>(point[axis]);
            offset += axis == 0 ? cell[axis] : cell[axis] * columns.strides()[axis];
            fractions[axis] = point[axis] - static_cast<Real>(cell[axis]);
        });
        if (columns.is_part) [[unlikely]] {
            offset = columns.offset_in_part({cell[0], cell[1], cell[2]}, stretch);
        }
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

    PointSample(const std::array<Vector, Dim>& points, const FieldColumns& columns, Stretch stretch = {}) {
        const auto add_axes = [&](const auto& place_of) {
            for_each_axis<Dim>([&](std::size_t axis) {
                const LaneArray<Real> lanes = lanes_of(points[axis]);
                const std::int32_t stride = axis == 0 ? 1 : columns.strides()[axis];
#pragma GCC unroll 1 // So that it is vectorised.
                for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                    offsets[lane] +=
                        static_cast<std::uint32_t>(place_of(axis, static_cast<std::int32_t>(lanes[lane]))) * stride;
                }
            });
        };
        if (columns.is_part) [[unlikely]] {
            std::uint32_t is_outside = 0;
            const std::array windows{columns.window(0), columns.window(1), columns.window(2)};
            add_axes(
                [&](std::size_t axis, std::int32_t cell) { return windows[axis].place_of(cell, stretch, is_outside); });
            if (is_outside != 0) {
                columns.throw_outside_window();
            }
        } else {
            add_axes([](std::size_t /*axis*/, std::int32_t cell) { return cell; });
        }
        for_each_axis<Dim>([&](std::size_t axis) { fractions[axis] = points[axis] - xsimd::floor(points[axis]); });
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
