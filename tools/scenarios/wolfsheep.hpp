#pragma once

// Wolves, sheep and grass, as the framework comparison of Agents.jl has them.

#include <shoal/kernel/fields.hpp>
#include <shoal/spatial.hpp>

namespace shoal::scenarios::wolfsheep {

struct Sheep {};
struct Wolf {};
struct Place {
    int x, y;
};
SHOAL_FIELDS(Place, x, y);
struct Energy {
    float amount;
};
SHOAL_FIELDS(Energy, amount);
/// It is grown when there are no steps left to wait.
struct Grass {
    std::uint8_t wait;
};
SHOAL_FIELDS(Grass, wait);

using Meadow = GridField<Grass, 2>;
using Flock = OccupancyGrid<Place, With<Sheep>>;

struct Species {
    int meal;
    double fertility;
};
inline constexpr Species sheep{5, 0.4};
inline constexpr Species wolves{13, 0.2};
inline constexpr std::uint8_t regrowth = 10;

/// A third of them are wolves. There are 15 animals to 100 cells.
void populate(World& world, std::size_t animals);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::wolfsheep
