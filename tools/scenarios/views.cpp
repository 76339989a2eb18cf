#include "scenarios/views.hpp"

#include "scenarios/fleet.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/station.hpp"
#include "scenarios/torus.hpp"

#include <shoal/kernel/relations.hpp>

namespace shoal::scenarios {
namespace {

using harness::Body;
using harness::Colour;
using harness::View;

constexpr Colour blue{0.28F, 0.56F, 0.97F};
constexpr Colour orange{0.95F, 0.59F, 0.26F};
constexpr Colour red{1, 0.35F, 0.2F};
constexpr Colour white{1, 1, 1};

template <std::copyable R>
Entity target_of(const World& world, Entity source) {
    const std::vector<Entity> targets = world.targets<R>(source);
    return targets.empty() ? Entity{} : targets.front();
}

std::array<double, 3> torus_box(const World& world) {
    const double side = world.resource<torus::Torus>().side;
    return {side, side, 0};
}

void name_species(const World& world, Body& body) {
    using namespace particles;
    if (world.has<Species>(body.entity)) {
        body.kind = world.resource<SpeciesNames>().names.at(world.get<Species>(body.entity).index);
    }
}

void place_in_station(const World& world, Body& body) {
    auto at = world.get<station::Transform>(body.entity).translation();
    for (Entity above = target_of<ChildOf>(world, body.entity); above; above = target_of<ChildOf>(world, above)) {
        at = world.get<station::Transform>(above).apply(at);
    }
    body.position = {at[0], at[1], 0};
}

/// The fleet has no space of its own. Planets lie on a sunflower's spiral, with their ships around them.
void place_in_galaxy(const World& world, Body& body) {
    using namespace fleet;
    const auto around = [](std::array<double, 3> centre, double radius, Entity entity) -> std::array<double, 3> {
        const double angle = 2 * std::numbers::pi * std::numbers::phi * entity.index;
        return {centre[0] + (radius * std::cos(angle)), centre[1] + (radius * std::sin(angle)), 0};
    };
    const bool is_ship = world.has<Ship>(body.entity);
    const Entity planet = is_ship ? target_of<DockedTo>(world, body.entity) : body.entity;
    const Entity faction = is_ship ? target_of<BelongsTo>(world, body.entity) : target_of<RuledBy>(world, planet);
    body.position = around(around({}, std::sqrt(planet.index), planet), is_ship ? 0.6 : 0, body.entity);
    body.colour = harness::hue(static_cast<double>(faction.index) / faction_count);
}

} // namespace

View swarm_view() { return {.kinds = {{"Body"}}, .colour = "Velocity"}; }

View particles_view() {
    return {.kinds = {{"Ar"}},
            .colour = "Velocity",
            .range = {0, 3},
            .box = [](const World& world) { return world.resource<particles::Box>().sides; },
            .adjust = name_species};
}

View dambreak_view() { return {.kinds = {{"Water"}}, .colour = "Velocity", .range = {0, 0.1}}; }

View grains_view() { return {.kinds = {{"Grain"}}, .colour = "Velocity", .range = {0, 5}, .size = "Radius"}; }

View flock_view() { return {.kinds = {{"Boid"}}, .heading = "Velocity", .box = torus_box}; }

View predators_view() {
    return {.kinds = {{"Hunter", "Hunter", red, 1.3F}, {"Prey", "", {0.3F, 0.8F, 0.6F}}}, .box = torus_box};
}

View schelling_view() { return {.kinds = {{"Orange", "Group.number", orange, 1.5F}, {"Blue", "", blue, 1.5F}}}; }

View wolfsheep_view() {
    return {.kinds = {{"Wolf", "Wolf", red, 0.9F}, {"Sheep", "", white, 0.7F}},
            .ground_colours = {{{0.13F, 0.4F, 0.18F}, {0.2F, 0.15F, 0.1F}}}};
}

View soma_view() { return {.kinds = {{"Red", "Red", red}, {"Blue", "", blue}}}; }

View station_view() {
    constexpr Colour dim{0.3F, 0.4F, 0.7F};
    return {.kinds = {{"Player", "Player", white, 2},
                      {"Light", "Light", {1, 0.8F, 0.2F}, 2},
                      {"Grid", "Drift", {0.3F, 0.8F, 0.6F}, 3},
                      {"Item", "", dim}},
            .adjust = place_in_station};
}

View fleet_view() {
    return {.kinds = {{"Planet", "Planet", white, 2.5F}, {"Ship", "Ship", white, 0.7F}, {"Faction", "", white, 0}},
            .adjust = place_in_galaxy};
}

} // namespace shoal::scenarios
