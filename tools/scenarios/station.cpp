#include "scenarios/station.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios::station {

// Snapshots know these by their full names.

/// Per step.
struct Drift {
    float x, y, turn;
};
SHOAL_FIELDS(Drift, x, y, turn);

namespace {

constexpr std::size_t players_per_grid = 100;
constexpr std::size_t bags_per_player = 5;
constexpr std::size_t items_per_bag = 13;
constexpr std::size_t lit_bags = 2;
constexpr float grid_radius = 25;
constexpr float reach = 1.5F;

Transform anywhere(Random& random, float spread) {
    return {random.uniform(-spread, spread), random.uniform(-spread, spread), random.uniform(-3.0F, 3.0F)};
}

constexpr auto drift = [](Transform& grid, const Drift& by) {
    grid = {grid.x + by.x, grid.y + by.y, grid.angle + by.turn};
};

constexpr auto walk = [](Transform& player, With<Player>, Random random) {
    const auto step = [&](float x) { return std::clamp(x + random.uniform(-0.3F, 0.3F), -grid_radius, grid_radius); };
    player.x = step(player.x);
    player.y = step(player.y);
    player.angle += random.uniform(-0.1F, 0.1F);
};

constexpr auto change_grid = [](Entity self, With<Player>, Res<Grids> grids, Random random, Commands& commands) {
    if (random.chance(0.002)) {
        commands.relate<ChildOf>(self, grids->all[random.below(static_cast<std::uint32_t>(grids->all.size()))]);
    }
};

constexpr auto drop = [](const Transform& player, With<Player>, TargetsOf<ChildOf> grid, SourcesOf<ChildOf> bags,
                         Random random, Commands& commands) {
    if (!bags.empty() && random.chance(0.01)) {
        commands.relate<ChildOf>(bags.first(), grid.first());
        commands.insert(bags.first(), player, Dropped{});
    }
};

/// Of several players who reach for one bag, the last gets it.
constexpr auto pick_up = [](Entity self, const Transform& player, With<Player>, TargetsOf<ChildOf> grid,
                            Lookup<const Transform> transforms, const DroppedBags& dropped, Random random,
                            Commands& commands) {
    if (random.chance(0.1)) {
        dropped.within(transforms.get(grid.first()).apply(player.translation()), reach, [&](Entity bag) {
            commands.relate<ChildOf>(bag, self);
            commands.insert(bag, anywhere(random, 0.5F));
            commands.remove<Dropped>(bag);
            return false;
        });
    }
};

constexpr auto look = [](const Transform& player, InterestSet& seen, TargetsOf<ChildOf> grid,
                         Lookup<const Transform> transforms, const Lights& lights) {
    seen.update(lights, transforms.get(grid.first()).apply(player.translation()), sight);
};

} // namespace

void populate(World& world, std::size_t entities) {
    Random random(world.seed(), "station");
    const float spread = 2 * grid_radius * std::sqrt(static_cast<float>(entities) / entities_for(players_per_grid));
    std::size_t left = entities;
    const auto add_child = [&](Entity parent, float offset, const auto&... components) {
        if (left == 0) {
            return Entity{};
        }
        --left;
        const Entity child = world.spawn(anywhere(random, offset), components...);
        if (parent) {
            world.relate<ChildOf>(child, parent);
        }
        return child;
    };
    Grids grids;
    std::size_t players = 0;
    while (left != 0) { // NOLINT(bugprone-infinite-loop): add_child counts it down.
        if (players++ % players_per_grid == 0) {
            const Transform pace = anywhere(random, 0.2F);
            grids.all.push_back(add_child({}, spread, Drift{pace.x, pace.y, pace.angle / 300}));
        }
        const Entity player = add_child(grids.all.back(), grid_radius, Player{}, InterestSet{});
        for (std::size_t bag_number = 0; bag_number < bags_per_player; ++bag_number) {
            const Entity bag = add_child(player, 0.5F, Bag{});
            for (std::size_t item = 0; item < items_per_bag; ++item) {
                item == 0 && bag_number < lit_bags ? add_child(bag, 0.2F, Light{}) : add_child(bag, 0.2F);
            }
        }
    }
    world.insert_resource(std::move(grids));
    world.insert_resource(Lights());
    world.insert_resource(DroppedBags());
}

void add_systems(Schedule& schedule) {
    schedule.add("drift", drift);
    schedule.add("walk", walk);
    schedule.add("look", look);
    schedule.add("pick up", pick_up);
    schedule.add("drop", drop);
    schedule.add("change grid", change_grid);
}

} // namespace shoal::scenarios::station
