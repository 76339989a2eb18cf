#include "scenarios/swarm.hpp"

#include <shoal/kernel/random.hpp>

namespace shoal::scenarios::swarm {

void populate(World& world, std::size_t entities) {
    world.spawn_many(entities, [streams = Random(world.seed(), "swarm")](std::size_t i) {
        Random random = streams.keyed(i);
        const auto within = [&random](float limit) { return random.uniform(-limit, limit); };
        const Position position{within(wall), within(wall), within(wall)};
        const Velocity velocity{within(6), within(6), within(6)};
        return std::tuple{position, velocity, Acceleration{}, Heat{0, 9}, Life{0, 5}};
    });
}

void add_systems(Schedule& schedule) {
    schedule.add("attract", attract);
    schedule.add("accelerate", accelerate);
    schedule.add("limit speed", limit_speed);
    schedule.add("drift", drift);
    schedule.add("bounce", bounce);
    schedule.add("warm", warm);
    schedule.add("grow old", grow_old);
}

} // namespace shoal::scenarios::swarm
