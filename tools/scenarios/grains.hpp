#pragma once

// Spheres of unequal size are poured into a box, by the discrete element method. A contact has a spring and a dashpot
// along its normal, and across it a spring that slips at the friction limit. The walls are smooth. The units make the
// mean diameter, the density and gravity all 1. The y axis points up.

#include <shoal/kernel/fields.hpp>
#include <shoal/scheduler/schedule.hpp>
#include <shoal/scheduler/tiled_world.hpp>

#include <numbers>

namespace shoal::scenarios::grains {

struct Position {
    double x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    double x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);
struct Spin {
    double x, y, z;
};
SHOAL_FIELDS(Spin, x, y, z);
struct Radius {
    double value;
};
SHOAL_FIELDS(Radius, value);

/// A resource. The box is open at the top.
struct Bin {
    double length;
    double depth;
};

struct Grain {
    Position position;
    Velocity velocity;
    Spin spin;
    Radius radius;
};

inline constexpr double stiffness = 5000;
inline constexpr double shear_stiffness = stiffness * 2 / 7;
/// The dashpot's force, for each unit of mass and of speed.
inline constexpr double damping = 60;
inline constexpr double friction = 0.5;
inline constexpr double dt = 0.001;
inline constexpr double mass_per_cube = 4 * std::numbers::pi / 3;

/// The push of a wall on a grain that is `distance` from it, and leaves it at `speed`.
inline double wall_push(double distance, double speed, double radius, double mass) {
    return distance < radius ? (stiffness * (radius - distance)) - (damping * mass * speed) : 0;
}

/// A loose column of grains, in a box that is twice as long.
void populate(World& world, std::size_t count);
void populate(World& world, std::span<const Grain> grains, const Bin& bin);
void add_systems(Schedule& schedule);
/// The box, as high as the heap will be.
[[nodiscard]] TileExtent extent(const World& world);

} // namespace shoal::scenarios::grains
