#pragma once

// A graph with one hub.

#include <shoal/kernel.hpp>

#include <span>
#include <tuple>
#include <vector>

namespace star {

using namespace shoal;

struct Mass {
    int grams;
};
SHOAL_FIELDS(Mass, grams);
struct Knows {};
struct Rare {};

/// The first knows all the others.
inline std::vector<Entity> spawn_star(World& world, std::size_t count) {
    std::vector<Entity> nodes(count + 1);
    world.spawn_many(nodes.size(), [](std::size_t i) { return std::tuple{Mass{static_cast<int>(i)}}; }, nodes);
    for (const Entity other : std::span(nodes).subspan(1)) {
        world.relate<Knows>(nodes[0], other);
    }
    return nodes;
}

} // namespace star
