#include "scenarios/schelling.hpp"

#include <numeric>

namespace shoal::scenarios::schelling {

void populate(World& world, std::size_t agents) {
    const auto side = std::max(2, static_cast<int>(std::ceil(std::sqrt(1.25 * static_cast<double>(agents)))));
    world.insert_resource(Town({.cells = {side, side}}));
    std::vector<int> cells(world.resource<Town>().cell_count());
    std::iota(cells.begin(), cells.end(), 0);
    Random(world.seed(), "homes").shuffle(cells);
    world.spawn_many(agents, [&](std::size_t i) {
        return std::tuple{Home{cells[i] % side, cells[i] / side}, Group{static_cast<std::uint8_t>(i % 2)}};
    });
}

void add_systems(Schedule& schedule) {
    schedule.add("move if unhappy", [](InRandomOrder, Home& home, const Group& group, const Town& town, Random random) {
        if (town.count_around(home, nearby, group) < wanted_alike) {
            home = town.random_empty(random);
        }
    });
}

} // namespace shoal::scenarios::schelling
