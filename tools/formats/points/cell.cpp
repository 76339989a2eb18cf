#include "formats/points/cell.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shoal::harness {

Cell cell_from_angles(const Vector3& sides, const Vector3& angles) {
    // The sine of the complement is exactly 0 at a right angle, which the cosine is not.
    const auto cosine = [&](std::size_t i) { return std::sin((90 - angles[i]) * std::numbers::pi / 180); };
    const double sine = std::sqrt(1 - (cosine(2) * cosine(2)));
    const double y = (cosine(0) - (cosine(1) * cosine(2))) / sine;
    const double z = std::sqrt(1 - (cosine(1) * cosine(1)) - (y * y));
    if (std::isnan(z) || z == 0) {
        throw Error("no cell has these three angles: give them in degrees, after the sides");
    }
    return {{sides[0], 0, 0},
            {sides[1] * cosine(2), sides[1] * sine, 0},
            {sides[2] * cosine(1), sides[2] * y, sides[2] * z}};
}

std::optional<Vector3> box_of(const Cell& cell, double tolerance) {
    Vector3 box{};
    for (const Vector3& edge : cell) {
        const Vector3 parts{std::abs(edge[0]), std::abs(edge[1]), std::abs(edge[2])};
        const auto axis = static_cast<std::size_t>(std::ranges::max_element(parts) - parts.begin());
        const double tilt = std::max(parts[(axis + 1) % 3], parts[(axis + 2) % 3]);
        if (parts[axis] == 0 || box[axis] != 0 || tilt > tolerance * parts[axis]) {
            return std::nullopt;
        }
        box[axis] = parts[axis];
    }
    return box;
}

} // namespace shoal::harness
