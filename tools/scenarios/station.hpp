#pragma once

// Players walk on grids that drift and turn. Each starts with 70 items in 5 bags, and 2 of the items are lights. They
// drop bags and pick them up, change grids, and keep track of the lights that they can see.

#include <shoal/scheduler/schedule.hpp>
#include <shoal/spatial/spatial_index.hpp>

namespace shoal::scenarios::station {

using Transform = LocalTransform<float, 2>;

struct Player {};
struct Light {};
struct Bag {};
/// A bag that nobody carries.
struct Dropped {};

struct Grids {
    std::vector<Entity> all;
    friend void shoal_serialize(Archive& archive, Grids& grids) { archive(grids.all); }
};

using Lights = SpatialIndex<Transform, With<Light>>;
using DroppedBags = SpatialIndex<Transform, With<Dropped>>;

inline constexpr float sight = 8;

/// As many as make up `players` whole players and their grids.
[[nodiscard]] constexpr std::size_t entities_for(std::size_t players) noexcept {
    return (players * 71) + ((players + 99) / 100);
}

void populate(World& world, std::size_t entities);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::station
