// Keeping an index of nested lights up to date as their carriers move, against a walk over every carrier's children.

#include "features/rows.hpp"
#include "scenarios/station.hpp"
#include "timing/simulation.hpp"

#include <shoal/shoal.hpp>

#include <memory>

namespace shoal::bench::features {
namespace hierarchy {
namespace {

using namespace scenarios::station;

constexpr std::size_t players = 10'000;

/// Where the walk puts a light's world position.
struct Glow {
    float x, y;
};
SHOAL_FIELDS(Glow, x, y);
using WalkedLights = SpatialIndex<Glow>;

/// It reads a transform only where a child or a light needs it.
// NOLINTNEXTLINE(misc-no-recursion): that is the idiom being measured.
void walk(const Transform& parent, const SourcesOf<ChildOf>& children, const Lookup<const Transform>& transforms,
          Lookup<Glow>& glows) {
    for (const Entity child : children) {
        const SourcesOf<ChildOf> below = children.of(child);
        if (glows.has(child)) {
            const auto [x, y] = parent.apply(transforms.get(child).translation());
            glows.modify(child, [at = Glow{x, y}](Glow& glow) { glow = at; });
        }
        if (!below.empty()) {
            walk(parent * transforms.get(child), below, transforms, glows);
        }
    }
}

enum class Change : std::uint8_t { move, next_grid };

struct NextGrid {
    Entity grid;
};

struct Station : Simulation {
    Station(Change change, bool walks) {
        populate(world, entities_for(players));
        if (change == Change::next_grid) {
            const std::vector<Entity> grids = world.resource<Grids>().all;
            for (std::size_t i = 0; i < grids.size(); ++i) {
                world.insert(grids[i], NextGrid{grids[(i + 1) % grids.size()]});
            }
            schedule.add("change grid",
                         [](Entity self, With<Player>, TargetsOf<ChildOf> grid, Lookup<const NextGrid> next,
                            Commands& commands) { commands.relate<ChildOf>(self, next.get(grid.first()).grid); });
            schedule.sync();
        } else {
            schedule.add("move", [](Transform& player, With<Player>, Random random) {
                player = {random.uniform(-25.0F, 25.0F), random.uniform(-25.0F, 25.0F), random.uniform(-3.0F, 3.0F)};
            });
        }
        if (walks) {
            world.each([](Entity light, With<Light>, Commands& commands) { commands.insert(light, Glow{}); });
            world.remove_resource<Lights>();
            world.remove_resource<DroppedBags>();
            world.insert_resource(WalkedLights());
            schedule.add("walk",
                         [](const Transform& player, With<Player>, TargetsOf<ChildOf> grid, SourcesOf<ChildOf> children,
                            Lookup<const Transform> transforms, Lookup<Glow> glows) {
                             walk(transforms.get(grid.first()) * player, children, transforms, glows);
                         });
            schedule.add("refresh", [](const WalkedLights&) {});
        } else {
            schedule.add("refresh", [](const Lights&) {});
        }
        step(2);
    }
};

/// Whether both have each light in the same place, within rounding.
bool agree(World& walked, World& followed) {
    std::size_t agreeing = 0;
    walked.each([&](const WalkedLights& expected) {
        followed.each([&](const Lights& lights) {
            expected.within({}, INFINITY, [&](const WalkedLights::Neighbor& light) {
                lights.within({light.offset.x, light.offset.y}, 0.001F,
                              [&](Entity found) { agreeing += found == light.entity ? 1 : 0; });
            });
        });
    });
    return agreeing == 2 * players;
}

template <Change Kind>
Comparison carry() {
    const auto walked = std::make_shared<Station>(Kind, true);
    const auto followed = std::make_shared<Station>(Kind, false);
    require_agreement(agree(walked->world, followed->world), "the walk and the index");
    return {{{"walk", [walked] { walked->step(); }}}, {{"shoal", [followed] { followed->step(); }}}, players, "player"};
}

} // namespace
} // namespace hierarchy

std::vector<Row> hierarchy_rows() {
    using namespace hierarchy;
    const char* const over_walk = "a walk over all children / Shoal";
    return {
        {"carry", over_walk, at_least(5), carry<Change::move>},
        {"carry-reparent", over_walk, at_least(2.3), carry<Change::next_grid>},
    };
}

} // namespace shoal::bench::features
