#include "contact.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

double dot(const Triple& a, const Triple& b) noexcept { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// `offset` leads from the segment's start to the centre.
double contact_with_box(const Segment& segment, const Triple& offset, const Triple& half_sizes) noexcept {
    double enters = 0;
    double leaves = segment.length;
    for (std::size_t axis = 0; axis < offset.size(); ++axis) {
        const double way = segment.direction[axis];
        if (way != 0) {
            const double half = std::copysign(half_sizes[axis], way);
            enters = std::max(enters, (offset[axis] - half) / way);
            leaves = std::min(leaves, (offset[axis] + half) / way);
        } else if (std::abs(offset[axis]) > half_sizes[axis]) {
            return unbounded;
        }
    }
    return enters <= leaves ? enters : unbounded;
}

/// It works from the point of closest approach, since the quadratic's discriminant loses a small ball that is far away.
double contact_with_ball(const Segment& segment, const Triple& offset, double radius) noexcept {
    if (dot(offset, offset) <= radius * radius) {
        return 0;
    }
    const double closest = dot(offset, segment.direction);
    Triple aside{};
    std::ranges::transform(offset, segment.direction, aside.begin(),
                           [closest](double x, double way) { return x - (closest * way); });
    const double half_chord_squared = (radius * radius) - dot(aside, aside);
    if (closest < 0 || !(half_chord_squared >= 0)) {
        return unbounded;
    }
    const double enters = std::max(0.0, closest - std::sqrt(half_chord_squared));
    return enters <= segment.length ? enters : unbounded;
}

} // namespace

double first_contact(const Segment& segment, const Triple& centre, const Triple& half_sizes, ExtentKind kind) noexcept {
    // The first image that the segment touches is the nearest at that point, which is one of three on each axis.
    std::array<Triple, 3> offsets{};
    std::array<std::size_t, 3> counts{};
    for (std::size_t axis = 0; axis < centre.size(); ++axis) {
        const double offset = centre[axis] - segment.from[axis];
        const double half = segment.half_box[axis];
        if (half == unbounded) {
            offsets[axis][counts[axis]++] = offset;
            continue;
        }
        const double half_way = segment.length * segment.direction[axis] / 2;
        const double nearest = std::round((half_way - offset) / (2 * half));
        for (const double shift : {nearest - 1, nearest, nearest + 1}) {
            const double image = offset + (shift * 2 * half);
            if (std::abs(image - half_way) <=
                (std::abs(half_way) + half_sizes[axis] + (half * 0x1p-40)) * rounding_margin<float>) {
                offsets[axis][counts[axis]++] = image;
            }
        }
    }
    double first = unbounded;
    for (const double x : std::span(offsets[0]).first(counts[0])) {
        for (const double y : std::span(offsets[1]).first(counts[1])) {
            for (const double z : std::span(offsets[2]).first(counts[2])) {
                first = std::min(first, kind == ExtentKind::ball ? contact_with_ball(segment, {x, y, z}, half_sizes[0])
                                                                 : contact_with_box(segment, {x, y, z}, half_sizes));
            }
        }
    }
    return first;
}

} // namespace shoal::detail
