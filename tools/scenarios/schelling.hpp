#pragma once

// Schelling's model of segregation, as the framework comparison of Agents.jl has it. An agent with too few of its own
// group around it jumps to an empty cell.

#include <shoal/kernel/fields.hpp>
#include <shoal/spatial.hpp>

namespace shoal::scenarios::schelling {

struct Home {
    int x, y;
};
SHOAL_FIELDS(Home, x, y);
struct Group {
    std::uint8_t number;
};
SHOAL_FIELDS(Group, number);

using Town = OccupancyGrid<Home, OnePerCell, Carry<Group>>;

inline constexpr GridNeighborhood nearby = GridNeighborhood::moore(2);
inline constexpr int wanted_alike = 8;

/// They fill 80% of a square, in two equal groups.
void populate(World& world, std::size_t agents);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::schelling
