#pragma once

// Points and distances, on axes that are open or periodic.

#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

namespace shoal::detail {

template <class Real, std::size_t Dim>
concept Space = FloatOrDouble<Real> && (Dim == 2 || Dim == 3);

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Multiplying a length by this covers any rounding in a lookup's arithmetic.
template <FloatOrDouble Real>
inline constexpr double rounding_margin = 1 + (8.0 * std::numeric_limits<Real>::epsilon());

/// A point or a vector. In two dimensions its third coordinate is 0.
using Triple = std::array<double, 3>;

struct Bounds {
    Triple low{};
    Triple high{};
};

/// The space within `radius` of `box`, in which all of a lookup's hits lie. It only selects candidates, so it may be
/// too large.
struct Region {
    Bounds box;
    double radius = 0;
    /// A point counts if its extent reaches in.
    bool meets_extents = false;
    /// Where many points coincide, only this many of the lowest rank are wanted.
    std::uint32_t most_coincident = UINT32_MAX;
    /// For a segment, this is half of the box's diagonal that it lies on. Otherwise it is zero.
    Triple half_diagonal{};
};

template <FloatOrDouble Real, std::size_t Dim>
Triple to_triple(const std::array<Real, Dim>& point) noexcept {
    return {point[0], point[1], Dim == 3 ? point[Dim - 1] : 0};
}

/// Makes the compiler load a point's coordinates one by one. g++ would otherwise load two at once, which stalls if the
/// caller has just stored them separately.
template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> in_registers(std::array<Real, Dim> point) noexcept {
#ifdef __x86_64__
#pragma GCC unroll 3
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        __asm__("" : "+x"(point[axis]));
    }
#endif
    return point;
}

/// Widens a radius to include every point that passes the exact test, whatever its rounding, underflow or overflow.
template <FloatOrDouble Real>
double reach_of(Real radius) noexcept {
    constexpr double underflow = std::same_as<Real, float> ? 0x1p-62 : 0x1p-510;
    return std::isinf(radius * radius) ? unbounded : (radius * rounding_margin<Real>)+underflow;
}

/// The image of x in [-half, half], where `half` is half a periodic side, or infinite. Unlike wrapping to [0, side),
/// this never rounds: a small negative coordinate keeps all its digits.
template <FloatOrDouble Real>
Real wrap_into(Real x, Real half) noexcept {
    const Real side = half + half;
    const Real nearer = std::abs(x) > half ? x - std::copysign(side, x) : x;
    if (std::abs(nearer) <= half) [[likely]] {
        return nearer;
    }
    return std::remainder(x, side);
}

template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> wrap_into(std::array<Real, Dim> point, const std::array<Real, Dim>& half_box) noexcept {
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        point[axis] = wrap_into(point[axis], half_box[axis]);
    }
    return point;
}

/// The distance between two wrapped coordinates, or vectors of them, by way of the box's edge. For two that are near
/// the edge each part is exact, where `side - |a - b|` would round.
template <class Number>
Number across_edge(const Number& a, const Number& b, const Number& half) noexcept {
    using std::abs;
    return (half - abs(a)) + (half - abs(b));
}

/// Returns the offset from one wrapped point to the nearest image of another.
template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> nearest_offset(const std::array<Real, Dim>& from, const std::array<Real, Dim>& to,
                                     const std::array<Real, Dim>& half_box) noexcept {
    std::array<Real, Dim> offset;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        offset[axis] = to[axis] - from[axis];
        if (std::abs(offset[axis]) > half_box[axis]) {
            offset[axis] = std::copysign(across_edge(from[axis], to[axis], half_box[axis]), from[axis]);
        }
    }
    return offset;
}

template <FloatOrDouble Real, std::size_t Dim>
Real length_squared(const std::array<Real, Dim>& offset) noexcept {
    Real sum = offset[0] * offset[0];
    for (std::size_t axis = 1; axis < Dim; ++axis) {
        sum += offset[axis] * offset[axis];
    }
    return sum;
}

template <FloatOrDouble Real, std::size_t Dim>
bool is_finite(const std::array<Real, Dim>& point) noexcept {
    return std::ranges::all_of(point, [](Real x) { return std::isfinite(x); });
}

} // namespace shoal::detail
