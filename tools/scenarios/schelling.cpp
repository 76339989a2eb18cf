#include "scenarios/schelling.hpp"

namespace shoal::scenarios::schelling {

void populate(World& world, std::size_t agents) {
    const auto side = std::max(2, static_cast<int>(std::ceil(std::sqrt(1.25 * static_cast<double>(agents)))));
    world.insert_resource(Town({.cells = {side, side}}));
    Random random(world.seed(), "homes");
    const std::vector<Home> homes = world.resource<Town>().random_cells<Home>(agents, random);
    world.spawn_many(agents,
                     [&](std::size_t i) { return std::tuple{homes[i], Group{static_cast<std::uint8_t>(i % 2)}}; });
}

void add_systems(Schedule& schedule) {
    schedule.add("move if unhappy", [](InRandomOrder, Home& home, const Group& group, const Town& town, Random random) {
        if (town.count_around(home, nearby, group) < wanted_alike) {
            home = town.random_empty(random);
        }
    });
}

} // namespace shoal::scenarios::schelling
