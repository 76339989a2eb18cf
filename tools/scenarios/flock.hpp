#pragma once

// Boids: each steers by the neighbours within one unit, about 20 of them, as they were in the previous step.

#include <shoal/scheduler/schedule.hpp>

namespace shoal::scenarios::flock {

inline constexpr float sight = 1;
inline constexpr float speed = 0.05F;
inline constexpr float cohesion = 0.002F;
inline constexpr float separation = 0.01F;
inline constexpr float alignment = 0.08F;

void populate(World& world, std::size_t boids);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::flock
