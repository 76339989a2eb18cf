#pragma once

#include <array>
#include <optional>
#include <vector>

namespace shoal::harness {

using Vector3 = std::array<double, 3>;

[[nodiscard]] constexpr double dot(const Vector3& a, const Vector3& b) {
    return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
}

/// The edges along which space repeats: three for a crystal, two for a slab, and none for open space.
using Cell = std::vector<Vector3>;

/// The first edge lies along x and the second in the xy plane. Angles are α, β and γ, in degrees.
[[nodiscard]] Cell cell_from_angles(const Vector3& sides, const Vector3& angles);

/// The sides along x, y and z, with 0 for an open axis, if each edge is within `tolerance` radians of its own axis.
[[nodiscard]] std::optional<Vector3> box_of(const Cell& cell, double tolerance);

} // namespace shoal::harness
