#pragma once

// A column of water collapses along a dry tank, in weakly compressible SPH. The units make the particles' first
// spacing, the density at rest and the speed of sound all 1. The y axis points up.

#include <shoal/kernel/fields.hpp>
#include <shoal/scheduler/schedule.hpp>
#include <shoal/scheduler/tiled_world.hpp>

#include <algorithm>
#include <numbers>

namespace shoal::scenarios::dambreak {

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    float x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);
struct Fluid {
    float density;
    /// The pressure over the density's square.
    float stress;
};
SHOAL_FIELDS(Fluid, density, stress);

/// A resource.
struct Tank {
    /// The column is this wide, and twice as high.
    float column;
    float length;
    float depth;
    float gravity;
    std::uint64_t steps;
};

inline constexpr float smoothing = 1.3F;
inline constexpr float support = 2 * smoothing;
inline constexpr float viscosity = 0.1F;
inline constexpr float dt = 0.3F * smoothing;
/// The mass that gives the starting lattice a density of 1, times the height of Wendland's C2 kernel.
inline constexpr float peak_density =
    0.99059F * 21 / (16 * std::numbers::pi_v<float> * smoothing * smoothing * smoothing);

/// By Tait's equation. Water that is stretched pulls nothing together.
inline Fluid fluid_at(float density) {
    const float cube = density * density * density;
    return {density, std::max((cube * cube * density) - 1, 0.0F) / (7 * density * density)};
}

/// The walls are springs that begin half a spacing inside the tank.
inline float wall_push(float at, float side) { return std::max(0.5F - at, 0.0F) - std::max(at + 0.5F - side, 0.0F); }

void populate(World& world, std::size_t particles);
void add_systems(Schedule& schedule);
/// The whole tank, which the water will spread along.
[[nodiscard]] TileExtent extent(const World& world);

} // namespace shoal::scenarios::dambreak
