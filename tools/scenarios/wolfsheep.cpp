#include "scenarios/wolfsheep.hpp"

namespace shoal::scenarios::wolfsheep {
namespace {

constexpr auto live = [](InRandomOrder, Entity self, Place& place, Energy& energy, const Wolf* wolf, const Flock& flock,
                         ResMut<Meadow> meadow, Random random, Commands& commands) {
    const Species& species = wolf != nullptr ? wolves : sheep;
    place = flock.random_cell_around(place, GridNeighborhood::moore(), random);
    energy.amount -= 1;
    if (wolf == nullptr) {
        if (meadow->at(place).wait == 0) {
            meadow->set(place, {regrowth});
            energy.amount += sheep.meal;
        }
    } else if (const auto prey = flock.random_occupant(place, random)) {
        commands.despawn(prey->entity);
        energy.amount += wolves.meal;
    }
    if (energy.amount < 0) {
        commands.despawn(self);
    } else if (random.chance(species.fertility)) {
        energy.amount /= 2;
        wolf != nullptr ? commands.spawn(place, energy, Wolf{}) : commands.spawn(place, energy, Sheep{});
    }
};

template <class Kind>
void release(World& world, std::size_t count, const Species& species, Random& random) {
    const Meadow& meadow = world.resource<Meadow>();
    world.spawn_many(count, [&](std::size_t /*i*/) {
        const auto place = meadow.random_cell<Place>(random);
        return std::tuple{place, Energy{static_cast<float>(1 + random.below(2 * species.meal))}, Kind{}};
    });
}

} // namespace

void populate(World& world, std::size_t animals) {
    const auto side = std::max<std::int64_t>(2, std::lround(std::sqrt(static_cast<double>(animals) / 0.15)));
    world.insert_resource(Meadow({.cells = {side, side}}));
    world.insert_resource(Flock({.cells = {side, side}}));
    Random random(world.seed(), "start");
    world.each([&](CellOf<Meadow> grass) {
        grass->wait = static_cast<std::uint8_t>(std::max(0, random.below(2 * regrowth) + 1 - regrowth));
    });
    release<Sheep>(world, animals - (animals / 3), sheep, random);
    release<Wolf>(world, animals / 3, wolves, random);
}

void add_systems(Schedule& schedule) {
    schedule.add("live", live);
    schedule.add("grow", [](CellOf<Meadow> grass) {
        grass->wait = static_cast<std::uint8_t>(std::max<int>(grass->wait, 1) - 1);
    });
}

} // namespace shoal::scenarios::wolfsheep
