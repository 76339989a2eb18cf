#include "scenarios/views.hpp"

#include "scenarios/dambreak.hpp"
#include "scenarios/fleet.hpp"
#include "scenarios/grains.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/predators.hpp"
#include "scenarios/schelling.hpp"
#include "scenarios/soma.hpp"
#include "scenarios/station.hpp"
#include "scenarios/swarm.hpp"
#include "scenarios/torus.hpp"
#include "scenarios/vec3.hpp"
#include "scenarios/wolfsheep.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// Around the colour wheel, from red.
Colour hue(double turns) {
    const auto part = [turns](double third) {
        return static_cast<float>(0.6 + (0.4 * std::cos(full_turn * (turns - (third / 3)))));
    };
    return {part(0), part(1), part(2)};
}

/// From blue at 0 to orange at 1.
Colour warmth(double share) { return hue(0.6 + (0.48 * std::clamp(share, 0.0, 1.0))); }

double length_of(const auto& v) { return std::hypot(v.x, v.y, v.z); }

double mean(double sum, std::size_t count) { return count != 0 ? sum / static_cast<double>(count) : 0; }

std::array<double, 3> open_space(const World& /*world*/) { return {}; }

std::array<double, 3> torus_box(const World& world) {
    const double side = world.resource<torus::Torus>().side;
    return {side, side, 0};
}

void swarm_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const swarm::Position& p, const swarm::Velocity& v) {
        visit({entity, "Body", {p.x, p.y, p.z}, warmth(length_of(v) / swarm::top_speed)});
    });
}

Statistics swarm_statistics(const World& world, const Settings& /*settings*/) {
    double speed = 0;
    double heat = 0;
    world.each([&](const swarm::Velocity& v, const swarm::Heat& h) {
        speed += length_of(v);
        heat += h.heat;
    });
    return {{"mean_speed", mean(speed, world.count())}, {"mean_heat", mean(heat, world.count())}};
}

std::array<double, 3> particles_box(const World& world) { return world.resource<particles::Box>().sides; }

void particles_bodies(const World& world, const BodyVisitor& visit) {
    particles::each_atom<particles::Species>(world, [&](Entity entity, const particles::Atom& atom,
                                                        const particles::Species* species) {
        const auto& [p, v] = atom;
        const std::string_view name =
            species != nullptr ? std::string_view(world.resource<particles::SpeciesNames>().names.at(species->index))
                               : "Ar";
        visit({entity, name, {p.x, p.y, p.z}, warmth(length_of(v) / 3)});
    });
}

Statistics particles_statistics(const World& world, const Settings& settings) {
    World copy = world;
    const particles::Measurements measured = particles::measure(copy, settings);
    return {{"temperature", measured.temperature},
            {"pair_energy", measured.pair_energy},
            {"total_energy", measured.pair_energy + measured.kinetic_energy},
            {"virial", measured.virial}};
}

void dambreak_bodies(const World& world, const BodyVisitor& visit) {
    constexpr double free_fall_speed = 0.1;
    world.each([&](Entity entity, const dambreak::Position& p, const dambreak::Velocity& v) {
        visit({entity, "Water", {p.x, p.y, p.z}, warmth(length_of(v) / free_fall_speed)});
    });
}

Statistics dambreak_statistics(const World& world, const Settings& /*settings*/) {
    const dambreak::Tank& tank = world.resource<dambreak::Tank>();
    std::vector<float> distances{0};
    world.each([&](const dambreak::Position& p) { distances.push_back(p.x + 0.5F); });
    // Spray runs ahead of the surge, so the front is behind as many particles as make one row across the tank.
    const auto front = distances.begin() + static_cast<std::ptrdiff_t>(
                                               std::min(static_cast<std::size_t>(tank.depth), distances.size()) - 1);
    std::ranges::nth_element(distances, front, std::greater{});
    return {{"time", static_cast<double>(tank.steps) * dambreak::dt * std::sqrt(2.0 * tank.gravity / tank.column)},
            {"front", *front / tank.column}};
}

void grains_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const grains::Position& p, const grains::Velocity& v, const grains::Radius& radius) {
        visit({entity, "Grain", {p.x, p.y, p.z}, warmth(length_of(v) / 5), static_cast<float>(2 * radius.value)});
    });
}

Statistics grains_statistics(const World& world, const Settings& /*settings*/) {
    std::array<double, 3> sums{};
    world.each([&](const grains::Position& p, const grains::Velocity& v, const grains::Spin& spin,
                   const grains::Radius& radius) {
        const double r = radius.value;
        const double half_mass = grains::mass_per_cube * r * r * r / 2;
        sums = {sums[0] + (half_mass * dot(vec(v), vec(v))),
                sums[1] + (0.4 * half_mass * r * r * dot(vec(spin), vec(spin))), sums[2] + p.y};
    });
    return {{"kinetic_energy", sums[0]},
            {"rotational_energy", sums[1]},
            {"mean_height", mean(sums[2], world.count<grains::Position>())}};
}

void flock_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const torus::Position& p, const torus::Velocity& v) {
        visit({entity, "Boid", {p.x, p.y, 0}, hue(std::atan2(v.y, v.x) / full_turn)});
    });
}

Statistics flock_statistics(const World& world, const Settings& /*settings*/) {
    std::array<double, 2> velocity{};
    double speed = 0;
    world.each([&](const torus::Velocity& v) {
        velocity = {velocity[0] + v.x, velocity[1] + v.y};
        speed += std::hypot(v.x, v.y);
    });
    return {{"polarisation", speed > 0 ? std::hypot(velocity[0], velocity[1]) / speed : 0}};
}

void predators_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const torus::Position& p, const predators::Hunter* hunter) {
        visit(hunter != nullptr ? Body{entity, "Hunter", {p.x, p.y, 0}, {1, 0.35F, 0.2F}, 1.3F}
                                : Body{entity, "Prey", {p.x, p.y, 0}, {0.3F, 0.8F, 0.6F}});
    });
}

Statistics predators_statistics(const World& world, const Settings& /*settings*/) {
    return {{"prey", static_cast<double>(world.count<predators::Prey>())},
            {"hunters", static_cast<double>(world.count<predators::Hunter>())},
            {"kills", world.resource<predators::Kills>().prey}};
}

/// The pasture feeds 1.5 prey for each unit of area, and the rest is a wide margin.
double most_animals(const World& world) {
    const double side = world.resource<torus::Torus>().side;
    return 1000 + (8 * side * side);
}

void schelling_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const schelling::Home& home, const schelling::Group& group) {
        visit({entity,
               group.number == 0 ? "Blue" : "Orange",
               {home.x + 0.5, home.y + 0.5, 0},
               warmth(group.number),
               1.5F});
    });
}

Statistics schelling_statistics(const World& world, const Settings& /*settings*/) {
    using namespace schelling;
    double happy = 0;
    double alike = 0;
    World(world).each([&](const Home& home, const Group& group, const Town& town) {
        const int count = town.count_around(home, nearby, group);
        alike += count;
        happy += count >= wanted_alike ? 1 : 0;
    });
    return {{"happy", mean(happy, world.count())}, {"mean_alike", mean(alike, world.count())}};
}

void wolfsheep_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const wolfsheep::Place& place, const wolfsheep::Wolf* wolf) {
        const std::array at{place.x + 0.5, place.y + 0.5, 0.0};
        visit(wolf != nullptr ? Body{entity, "Wolf", at, {1, 0.35F, 0.2F}, 0.9F}
                              : Body{entity, "Sheep", at, {1, 1, 1}, 0.7F});
    });
}

std::optional<Colour> wolfsheep_ground(const World& world, double x, double y) {
    const auto& meadow = world.resource<wolfsheep::Meadow>();
    const std::optional cell =
        meadow.shifted({0, 0}, {static_cast<int>(std::floor(x)), static_cast<int>(std::floor(y))});
    if (!cell) {
        return std::nullopt;
    }
    return meadow.at(*cell).wait == 0 ? Colour{0.13F, 0.4F, 0.18F} : Colour{0.2F, 0.15F, 0.1F};
}

Statistics wolfsheep_statistics(const World& world, const Settings& /*settings*/) {
    double grown = 0;
    world.each([&](CellOf<const wolfsheep::Meadow> grass) { grown += grass->wait == 0 ? 1 : 0; });
    return {{"sheep", static_cast<double>(world.count<wolfsheep::Sheep>())},
            {"wolves", static_cast<double>(world.count<wolfsheep::Wolf>())},
            {"grass", grown}};
}

/// A cell's grass feeds half a sheep, and the rest is a wide margin.
double most_sheep_and_wolves(const World& world) {
    return 1000 + (8 * static_cast<double>(world.resource<wolfsheep::Meadow>().cell_count()));
}

void soma_bodies(const World& world, const BodyVisitor& visit) {
    world.each([&](Entity entity, const soma::Position& p, const soma::Red* red) {
        visit({entity, red != nullptr ? "Red" : "Blue", {p.x, p.y, p.z}, warmth(red != nullptr ? 1 : 0)});
    });
}

Statistics soma_statistics(const World& world, const Settings& /*settings*/) {
    using namespace soma;
    double own_share = 0;
    world.each([&](const Position& p, const Red* is_red, Res<Medium<Red>> reds, Res<Medium<Blue>> blues) {
        const double red = reds->at(p).amount;
        const double blue = blues->at(p).amount;
        own_share += red + blue > 0 ? (is_red != nullptr ? red : blue) / (red + blue) : 0.5;
    });
    return {{"own_share", mean(own_share, world.count())}};
}

void station_bodies(const World& world, const BodyVisitor& visit) {
    using namespace station;
    world.each([&](Entity entity, const Transform& local, TargetsOf<ChildOf> parents,
                   Lookup<const Transform> transforms, const Player* player, const Light* light) {
        Transform::Point at = local.translation();
        for (Entity above = parents.first(); above; above = parents.of(above).first()) {
            at = transforms.get(above).apply(at);
        }
        Body body{entity, parents.empty() ? "Grid" : "Item", {at[0], at[1], 0}, {0.3F, 0.4F, 0.7F}};
        if (player != nullptr || light != nullptr) {
            body.species = player != nullptr ? "Player" : "Light";
            body.colour = player != nullptr ? Colour{1, 1, 1} : Colour{1, 0.8F, 0.2F};
            body.size = 2;
        }
        visit(body);
    });
}

Statistics station_statistics(const World& world, const Settings& /*settings*/) {
    double seen = 0;
    world.each([&](const InterestSet& lights) { seen += static_cast<double>(lights.members().size()); });
    return {{"dropped_bags", static_cast<double>(world.count<station::Dropped>())},
            {"mean_lights_seen", mean(seen, world.count<InterestSet>())}};
}

/// The fleet has no space of its own. Planets lie on a sunflower's spiral, with their ships around them.
void fleet_bodies(const World& world, const BodyVisitor& visit) {
    const auto around = [](std::array<double, 3> centre, double radius, Entity entity) -> std::array<double, 3> {
        const double angle = full_turn * std::numbers::phi * entity.index;
        return {centre[0] + (radius * std::cos(angle)), centre[1] + (radius * std::sin(angle)), 0};
    };
    const auto place_of = [&](Entity planet) { return around({}, std::sqrt(planet.index), planet); };
    const auto colour_of = [](Entity faction) {
        return hue(static_cast<double>(faction.index) / fleet::faction_count);
    };
    world.each([&](Entity planet, With<fleet::Planet>, TargetsOf<fleet::RuledBy> ruler) {
        visit({planet, "Planet", place_of(planet), colour_of(ruler.first()), 2.5F});
    });
    world.each(
        [&](Entity ship, With<fleet::Ship>, TargetsOf<fleet::DockedTo> planet, TargetsOf<fleet::BelongsTo> faction) {
            visit({ship, "Ship", around(place_of(planet.first()), 0.6, ship), colour_of(faction.first()), 0.7F});
        });
}

Statistics fleet_statistics(const World& world, const Settings& /*settings*/) {
    double gold = 0;
    world.each([&](const fleet::Treasury& treasury) { gold += treasury.gold; });
    return {{"gold", gold}};
}

} // namespace

const View swarm_view{open_space, swarm_bodies, swarm_statistics};
const View particles_view{particles_box, particles_bodies, particles_statistics};
const View dambreak_view{open_space, dambreak_bodies, dambreak_statistics};
const View grains_view{open_space, grains_bodies, grains_statistics};
const View flock_view{torus_box, flock_bodies, flock_statistics};
const View predators_view{torus_box, predators_bodies, predators_statistics, most_animals};
const View schelling_view{open_space, schelling_bodies, schelling_statistics};
const View wolfsheep_view{open_space, wolfsheep_bodies, wolfsheep_statistics, most_sheep_and_wolves, wolfsheep_ground};
const View soma_view{open_space, soma_bodies, soma_statistics};
const View station_view{open_space, station_bodies, station_statistics};
const View fleet_view{open_space, fleet_bodies, fleet_statistics};

} // namespace shoal::scenarios
