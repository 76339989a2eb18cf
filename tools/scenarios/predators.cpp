#include "scenarios/predators.hpp"

#include "scenarios/torus.hpp"

#include <shoal/spatial.hpp>

#include <algorithm>

namespace shoal::scenarios::predators {

// Snapshots know it by its full name.
struct Pasture {
    float capacity;
};

namespace {

using namespace torus;
using PreyIndex = SpatialIndex<Position, With<Prey>>;

constexpr float sight = 1;
constexpr float reach = 0.25F;
constexpr float prey_speed = 0.1F;
constexpr float hunter_speed = 0.12F;
constexpr float grazing = 0.05F;
constexpr float hunger = 0.015F;
constexpr float meal_energy = 0.2F;
constexpr float breeding_energy = 2;

constexpr auto wander = [](Velocity& v, Random random) {
    const float turn = random.uniform(-0.5F, 0.5F);
    v = with_speed(v.x - (turn * v.y), v.y + (turn * v.x), prey_speed);
};

constexpr auto hunt = [](const Position& p, Velocity& v, With<Hunter>, const PreyIndex& prey, ClaimOn<Entity> catches) {
    Entity nearest;
    Position way{};
    float distance_squared = 2 * sight * sight;
    prey.within(p, sight, [&](const PreyIndex::Neighbor& seen) {
        if (seen.distance_squared < distance_squared) {
            nearest = seen.entity;
            way = seen.offset;
            distance_squared = seen.distance_squared;
        }
    });
    if (distance_squared <= reach * reach) {
        catches.claim(nearest, distance_squared);
    } else if (nearest) {
        v = with_speed(way.x, way.y, hunter_speed);
    }
};

constexpr auto eat = [](Energy& energy, With<Hunter>, ClaimOutcome<Entity> catches, Commands& commands,
                        Reduce<Kills> kills) {
    if (const std::optional<Entity> prey = catches.won()) {
        commands.despawn(*prey);
        energy.amount += meal_energy;
    }
    energy.amount -= hunger;
    kills.add({catches.won() ? 1U : 0U, static_cast<std::uint32_t>(catches.size())});
};

constexpr auto graze = [](Energy& energy, With<Prey>, Res<PreyCount> count, Res<Pasture> pasture) {
    energy.amount += grazing * (1 - (static_cast<float>(count->prey) / pasture->capacity));
};

template <class Kind>
constexpr auto breed_or_starve =
    [](Entity self, const Position& p, Energy& energy, With<Kind>, Random random, Commands& commands) {
        if (energy.amount <= 0) {
            commands.despawn(self);
        } else if (energy.amount >= breeding_energy) {
            const Energy share{energy.amount * random.uniform(0.3F, 0.5F)};
            energy.amount -= share.amount;
            commands.spawn(p, any_heading(random, prey_speed), share, Kind{});
        }
    };

template <class Kind>
void scatter(World& world, std::size_t count, const Random& streams) {
    world.spawn_many(count, [&streams, side = world.resource<Torus>().side](std::size_t i) {
        Random random = streams.keyed(i);
        const Position position = anywhere(random, side);
        const Velocity velocity = any_heading(random, prey_speed);
        return std::tuple{position, velocity, Energy{random.uniform(0.5F, breeding_energy)}, Kind{}};
    });
}

} // namespace

void populate(World& world, std::size_t animals) {
    const float side = std::max(2 * sight, std::sqrt(static_cast<float>(animals)));
    world.insert_resource(Torus{side});
    world.insert_resource(Pasture{1.5F * side * side});
    world.insert_resource(PreyIndex({.cell_size = sight, .box = {side, side}}));
    scatter<Prey>(world, animals - (animals / 10), Random(world.seed(), "prey"));
    scatter<Hunter>(world, animals / 10, Random(world.seed(), "hunters"));
}

void add_systems(Schedule& schedule) {
    schedule.add("sort", sort_rows_in_space<PreyIndex>).every(50);
    schedule.add("count prey", [](With<Prey>, Reduce<PreyCount> count) { count.add({1}); });
    schedule.add("wander", wander);
    schedule.add("hunt", hunt);
    schedule.add("eat", eat);
    schedule.add("graze", graze).after("eat"); // So the caught are gone before they could breed.
    schedule.add("prey breed or starve", breed_or_starve<Prey>);
    schedule.add("hunters breed or starve", breed_or_starve<Hunter>);
    schedule.add("travel", travel);
}

} // namespace shoal::scenarios::predators
