#pragma once

// Where a segment first touches a ball or a box, in a space that may be periodic.

#include <shoal/spatial/detail/index/shapes.hpp>

namespace shoal::detail {

/// `direction` has length 1, unless `length` is 0.
struct Segment {
    Triple from;
    Triple direction;
    double length;
    /// Infinite on an open axis. On a periodic one `from` is wrapped, and the segment spans at most the side.
    Triple half_box;

    [[nodiscard]] double at(double distance, std::size_t axis) const noexcept {
        return from[axis] + (distance * direction[axis]);
    }
};

/// How far along the segment it first touches any image of a ball or a box, or infinity.
[[nodiscard]] double first_contact(const Segment& segment, const Triple& centre, const Triple& half_sizes,
                                   ExtentKind kind) noexcept;

} // namespace shoal::detail
