#pragma once

// The exact tests, a vector of slots at a time. Each has the `region` that narrows its candidates, and gives a bit for
// each slot that passes. NaN passes none.

#include <shoal/kernel/detail/simd.hpp>
#include <shoal/spatial/detail/point_table.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Test>
concept SlotTest = requires(const Test& test, std::uint32_t slot) {
    { test(slot) } -> std::same_as<unsigned>;
    { Test::width } -> std::convertible_to<std::uint32_t>;
};

template <class Real, std::size_t Dim>
using Coordinates = std::array<const Real*, Dim>;

template <class Real, std::size_t Dim>
Coordinates<Real, Dim> coordinates_of(const PointTable<Real, Dim>& table) noexcept {
    Coordinates<Real, Dim> columns;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        columns[axis] = table.column(axis);
    }
    return columns;
}

/// Whether a region comes to a periodic edge. Only then can a point's nearest image be another than itself.
template <class Real, std::size_t Dim>
bool reaches_edge(const PointTable<Real, Dim>& table, const Region& region) noexcept {
    bool reaches = false;
    for (std::size_t axis = 0; table.is_periodic() && axis < Dim; ++axis) {
        const double half = table.half_box()[axis];
        const double reach = region.radius + (half != unbounded ? half * 0x1p-48 : 0);
        reaches = reaches || region.box.low[axis] - reach < -half || region.box.high[axis] + reach > half;
    }
    return reaches;
}

/// What the tests that measure from a centre share.
template <class Real, std::size_t Dim>
class CentredTest {
public:
    using Point = std::array<Real, Dim>;
    using Vector = xsimd::batch<Real>;
    static constexpr std::uint32_t width = Vector::size;

    /// From the centre to the slot's nearest image.
    [[nodiscard]] Point offset_to(std::uint32_t slot) const noexcept {
        Point offset;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            offset[axis] = columns[axis][slot];
        }
        if (wraps) [[unlikely]] {
            return nearest_offset(centre, offset, half_box);
        }
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            offset[axis] -= centre[axis];
        }
        return offset;
    }

    /// To the nearest images on one axis, with either sign.
    [[nodiscard]] Vector gaps(std::uint32_t slot, std::size_t axis) const noexcept {
        const Vector x = Vector::load_unaligned(columns[axis] + slot);
        const Vector gap = Vector(centre[axis]) - x;
        return wraps ? xsimd::min(xsimd::abs(gap), across_edge(x, Vector(centre[axis]), Vector(half_box[axis]))) : gap;
    }

    Coordinates<Real, Dim> columns;
    /// Wrapped into the box.
    Point centre;
    Point half_box;
    bool wraps;
};

/// Points at a distance of at most a radius.
template <class Real, std::size_t Dim>
struct BallTest : CentredTest<Real, Dim> {
    using Vector = xsimd::batch<Real>;

    BallTest(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& from, Real distance) noexcept
        : CentredTest<Real, Dim>{coordinates_of(table), table.is_periodic() ? wrap_into(from, table.half_box()) : from,
                                 table.half_box(), false},
          radius(distance) {
        this->wraps = reaches_edge(table, region());
    }

    /// Over columns of the caller's, in open space.
    BallTest(const Coordinates<Real, Dim>& points, const std::array<Real, Dim>& from, Real distance) noexcept
        : CentredTest<Real, Dim>{points, from, {}, false}, radius(distance) {}

    [[nodiscard]] Region region() const noexcept {
        return {.box = {to_triple(this->centre), to_triple(this->centre)}, .radius = reach_of(radius)};
    }

    unsigned operator()(std::uint32_t slot) const noexcept {
        Vector sum = this->gaps(slot, 0) * this->gaps(slot, 0);
        for (std::size_t axis = 1; axis < Dim; ++axis) {
            // Spelled out, or the compiler could fuse one copy of this loop otherwise than another.
            sum = xsimd::fma(this->gaps(slot, axis), this->gaps(slot, axis), sum);
        }
        return lane_bits(sum <= Vector(radius * radius));
    }

    Real radius;
};

/// Points whose extent touches a ball or a box.
template <class Real, std::size_t Dim>
class OverlapTest : public CentredTest<Real, Dim> {
    using Vector = xsimd::batch<Real>;

public:
    OverlapTest(const PointTable<Real, Dim>& table, const Shape<Real, Dim>& shape, ExtentKind kind) noexcept
        : CentredTest<Real, Dim>{coordinates_of(table), wrap_into(shape.centre, table.half_box()), table.half_box(),
                                 table.is_periodic()},
          half_sizes_(shape.half_sizes), is_ball_(kind == ExtentKind::ball),
          meets_balls_(table.extent_kind() == ExtentKind::ball) {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            extents_[axis] = table.extents(axis);
        }
    }

    [[nodiscard]] Region region() const noexcept {
        return {.box = bounds_of(Shape<Real, Dim>{this->centre, half_sizes_}),
                .radius = reach_of(Real{0}),
                .meets_extents = true};
    }

    /// The boxes' sides shorten the gaps, and the balls' radii must span what is left.
    unsigned operator()(std::uint32_t slot) const noexcept {
        const Vector none(0);
        const Vector radii =
            (meets_balls_ ? Vector::load_unaligned(extents_[0] + slot) : none) + Vector(is_ball_ ? half_sizes_[0] : 0);
        Vector sum = none;
        unsigned in_bounds = ~0U;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Vector sides = (meets_balls_ ? none : Vector::load_unaligned(extents_[axis] + slot)) +
                                 Vector(is_ball_ ? 0 : half_sizes_[axis]);
            const Vector gap = xsimd::abs(this->gaps(slot, axis)) - sides;
            in_bounds &= lane_bits(gap <= radii);
            sum = xsimd::fma(xsimd::max(gap, none), xsimd::max(gap, none), sum);
        }
        return in_bounds & lane_bits(sum <= radii * radii);
    }

private:
    Coordinates<Real, Dim> extents_{};
    std::array<Real, Dim> half_sizes_;
    bool is_ball_;
    bool meets_balls_;
};

/// Points of which some image lies between two corners.
template <class Real, std::size_t Dim>
class BoxTest {
    using Point = std::array<Real, Dim>;
    using Vector = xsimd::batch<Real>;

public:
    static constexpr std::uint32_t width = Vector::size;

    BoxTest(const PointTable<Real, Dim>& table, const Point& low, const Point& high) noexcept
        : columns_(coordinates_of(table)), low_(low), high_(high), bounds_{to_triple(low), to_triple(high)},
          wraps_(table.is_periodic()) {
        for (std::size_t axis = 0; table.is_periodic() && axis < Dim; ++axis) {
            if (const Real half = table.half_box()[axis]; std::isfinite(half)) {
                wrap_axis(axis, half);
            }
        }
    }

    [[nodiscard]] Region region() const noexcept { return {.box = bounds_}; }

    unsigned operator()(std::uint32_t slot) const noexcept {
        auto inside = Vector(0) == Vector(0);
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Vector x = Vector::load_unaligned(columns_[axis] + slot);
            const auto above = x >= Vector(low_[axis]);
            const auto below = x <= Vector(high_[axis]);
            inside = inside & (wraps_ && low_[axis] > high_[axis] ? above | below : above & below);
        }
        return lane_bits(inside);
    }

private:
    /// A span that crosses the edge, or ends on it, comes out with `low_` above `high_`.
    void wrap_axis(std::size_t axis, Real half) noexcept {
        if (!(bounds_.high[axis] - bounds_.low[axis] < 2.0 * half)) {
            bounds_.low[axis] = low_[axis] = -half;
            bounds_.high[axis] = high_[axis] = half;
            return;
        }
        const Real low = wrap_into(low_[axis], half);
        const Real high = wrap_into(high_[axis], half);
        bounds_.low[axis] = low_[axis] = low == -half ? half : low;
        high_[axis] = high == half ? -half : high;
        bounds_.high[axis] = high_[axis] + (low_[axis] > high_[axis] ? 2.0 * half : 0);
    }

    Coordinates<Real, Dim> columns_;
    Point low_;
    Point high_;
    Bounds bounds_;
    bool wraps_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
