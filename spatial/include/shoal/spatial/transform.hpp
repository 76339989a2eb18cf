#pragma once

// Rigid transforms, by which entities are placed relative to their parents.

#include <shoal/kernel/fields.hpp>
#include <shoal/kernel/math.hpp>
#include <shoal/spatial/detail/index/geometry.hpp>

namespace shoal {
namespace detail {

[[noreturn]] void throw_zero_axis();

} // namespace detail

/// A component: where an entity is in the frame of its `ChildOf` parent, or in the world if it has none. A point of the
/// entity's own frame is rotated first, and then translated.
template <class Real, std::size_t Dim>
    requires detail::Space<Real, Dim>
struct LocalTransform;

template <class Real>
struct LocalTransform<Real, 2> {
    using Point = std::array<Real, 2>;

    Real x = 0, y = 0;
    /// In radians, from the x axis towards the y axis.
    Real angle = 0;

    [[nodiscard]] Point translation() const noexcept { return {x, y}; }

    /// Where a point of this frame lies in the parent's.
    [[nodiscard]] Point apply(const Point& point) const noexcept {
        const Real cosine = math::cos(angle);
        const Real sine = math::sin(angle);
        return {x + ((cosine * point[0]) - (sine * point[1])), y + ((sine * point[0]) + (cosine * point[1]))};
    }

    [[nodiscard]] LocalTransform inverse() const noexcept {
        const Point back = LocalTransform{0, 0, -angle}.apply({-x, -y});
        return {back[0], back[1], -angle};
    }

    /// The child's transform in the frame that holds the parent.
    friend LocalTransform operator*(const LocalTransform& parent, const LocalTransform& child) noexcept {
        const Point at = parent.apply(child.translation());
        return {at[0], at[1], parent.angle + child.angle};
    }
    friend bool operator==(const LocalTransform&, const LocalTransform&) = default;
};

template <class Real>
struct LocalTransform<Real, 3> {
    using Point = std::array<Real, 3>;

    Real x = 0, y = 0, z = 0;
    /// A quaternion. It need not have a length of exactly 1, so rounding never stretches a frame.
    Real qx = 0, qy = 0, qz = 0, qw = 1;

    [[nodiscard]] Point translation() const noexcept { return {x, y, z}; }

    /// Where a point of this frame lies in the parent's.
    [[nodiscard]] Point apply(const Point& point) const noexcept {
        const Real scale = 2 / length_squared();
        const Point once = cross(point);
        const Point twice = cross(once);
        const auto turned_on = [&](std::size_t axis) {
            return point[axis] + (scale * ((qw * once[axis]) + twice[axis]));
        };
        return {x + turned_on(0), y + turned_on(1), z + turned_on(2)};
    }

    /// In the same place, and turned further by `radians` about an axis of the parent's frame, by the right-hand rule.
    /// The axis may have any length, and even none if the angle is 0, as for a body that doesn't spin.
    [[nodiscard]] LocalTransform turned(Point axis, Real radians) const {
        if (!std::isnormal(detail::length_squared(axis))) [[unlikely]] {
            const Real length = math::hypot(axis[0], axis[1], axis[2]);
            if (length == 0 && radians != 0) {
                detail::throw_zero_axis();
            }
            axis = length == 0 ? Point{1, 0, 0} : Point{axis[0] / length, axis[1] / length, axis[2] / length};
        }
        const Real shrink = 1 / std::sqrt(length_squared());
        const Real sine = shrink * math::sin(radians / 2) / std::sqrt(detail::length_squared(axis));
        const LocalTransform turn{
            x, y, z, sine * axis[0], sine * axis[1], sine * axis[2], shrink * math::cos(radians / 2)};
        return turn * LocalTransform{0, 0, 0, qx, qy, qz, qw};
    }

    [[nodiscard]] LocalTransform inverse() const noexcept {
        return LocalTransform{0, 0, 0, -qx, -qy, -qz, qw} * LocalTransform{-x, -y, -z};
    }

    /// The child's transform in the frame that holds the parent.
    friend LocalTransform operator*(const LocalTransform& parent, const LocalTransform& child) noexcept {
        const Point at = parent.apply(child.translation());
        const Point across = parent.cross({child.qx, child.qy, child.qz});
        return {at[0],
                at[1],
                at[2],
                (parent.qw * child.qx) + (child.qw * parent.qx) + across[0],
                (parent.qw * child.qy) + (child.qw * parent.qy) + across[1],
                (parent.qw * child.qz) + (child.qw * parent.qz) + across[2],
                (parent.qw * child.qw) - ((parent.qx * child.qx) + (parent.qy * child.qy) + (parent.qz * child.qz))};
    }
    friend bool operator==(const LocalTransform&, const LocalTransform&) = default;

private:
    [[nodiscard]] Real length_squared() const noexcept { return (qx * qx) + (qy * qy) + (qz * qz) + (qw * qw); }
    [[nodiscard]] Point cross(const Point& v) const noexcept {
        return {(qy * v[2]) - (qz * v[1]), (qz * v[0]) - (qx * v[2]), (qx * v[1]) - (qy * v[0])};
    }
};

namespace detail {

using LocalTransform2f = LocalTransform<float, 2>;
using LocalTransform2d = LocalTransform<double, 2>;
using LocalTransform3f = LocalTransform<float, 3>;
using LocalTransform3d = LocalTransform<double, 3>;
SHOAL_FIELDS(LocalTransform2f, x, y, angle);
SHOAL_FIELDS(LocalTransform2d, x, y, angle);
SHOAL_FIELDS(LocalTransform3f, x, y, z, qx, qy, qz, qw);
SHOAL_FIELDS(LocalTransform3d, x, y, z, qx, qy, qz, qw);

template <class T>
inline constexpr bool is_transform = false;
template <class Real, std::size_t Dim>
inline constexpr bool is_transform<LocalTransform<Real, Dim>> = true;

} // namespace detail
} // namespace shoal
