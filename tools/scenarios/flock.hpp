#pragma once

// Boids: each steers by the neighbours within one unit, about 20 of them, as they were in the previous step.

#include <shoal/scheduler/schedule.hpp>

namespace shoal::scenarios::flock {

void populate(World& world, std::size_t boids);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::flock
