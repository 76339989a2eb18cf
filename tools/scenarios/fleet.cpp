#include "scenarios/fleet.hpp"

#include <shoal/query.hpp>
#include <shoal/scheduler.hpp>

namespace shoal::scenarios::fleet {
namespace {

constexpr double share_that_sails = 0.01;
constexpr float toll = 0.05F;

Entity any_one_of(const std::vector<Entity>& entities, Random& random) {
    return entities[random.below(static_cast<std::uint32_t>(entities.size()))];
}

Query<const Cargo&, Treasury&> tolls_due() {
    return docked_with_allies().query().select<const Cargo&>("ship").select<Treasury&>("planet");
}

/// Many ships share a planet. Those pay one at a time, and always in the same order.
constexpr auto pay_tolls = [](const MatchesOf<tolls_due>& due) {
    due.update([](const Cargo& cargo, Treasury& treasury) { treasury.gold += toll * cargo.worth; });
};

constexpr auto sail = [](Entity self, With<Ship>, Res<Galaxy> galaxy, Random random, Commands& commands) {
    if (random.chance(share_that_sails)) {
        commands.relate<DockedTo>(self, any_one_of(galaxy->planets, random));
    }
};

constexpr auto change_allies = [](Entity self, With<Faction>, TargetsOf<AlliedTo> allies, Res<Galaxy> galaxy,
                                  Random random, Commands& commands) {
    if (const Entity courted = any_one_of(galaxy->factions, random); !allies.contains(courted)) {
        commands.unrelate<AlliedTo>(self, allies.first());
        commands.relate<AlliedTo>(self, courted);
    }
};

} // namespace

QueryTerms docked_with_allies() {
    return QueryTerms()
        .with<Ship>("ship")
        .related<BelongsTo>("ship", "faction")
        .related<DockedTo>("ship", "planet")
        .with<Planet>("planet")
        .related<RuledBy>("planet", "ruler")
        .related<AlliedTo>("faction", "ruler");
}

void populate(World& world, std::size_t entities) {
    const std::size_t rest = entities - std::min(entities, faction_count);
    Galaxy galaxy{std::vector<Entity>(faction_count), std::vector<Entity>(std::max<std::size_t>(1, rest / 11))};
    std::vector<Entity> ships(rest - std::min(rest, galaxy.planets.size()));
    Random random(world.seed(), "fleet");
    world.declare_relation<BelongsTo>({.exclusive = true});
    world.declare_relation<DockedTo>({.exclusive = true});
    world.declare_relation<RuledBy>({.exclusive = true});
    world.spawn_many(faction_count, [](std::size_t) { return std::tuple{Faction{}}; }, galaxy.factions);
    world.spawn_many(
        galaxy.planets.size(), [](std::size_t) { return std::tuple{Planet{}, Treasury{}}; }, galaxy.planets);
    world.spawn_many(
        ships.size(), [&](std::size_t) { return std::tuple{Ship{}, Cargo{random.uniform(1.0F, 100.0F)}}; }, ships);
    for (const Entity faction : galaxy.factions) {
        while (world.targets<AlliedTo>(faction).size() < faction_count / 8) {
            world.relate<AlliedTo>(faction, any_one_of(galaxy.factions, random));
        }
    }
    for (const Entity planet : galaxy.planets) {
        world.relate<RuledBy>(planet, any_one_of(galaxy.factions, random));
    }
    for (const Entity ship : ships) {
        world.relate<BelongsTo>(ship, any_one_of(galaxy.factions, random));
        world.relate<DockedTo>(ship, any_one_of(galaxy.planets, random));
    }
    world.insert_resource(std::move(galaxy));
}

void add_systems(Schedule& schedule) {
    schedule.add("pay tolls", pay_tolls);
    schedule.add("sail", sail);
    schedule.add("change allies", change_allies).every(10);
}

} // namespace shoal::scenarios::fleet
