#include "scenarios/measures.hpp"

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

#include <shoal/kernel/math.hpp>
#include <shoal/spatial.hpp>

namespace shoal::scenarios {
namespace {

double length_of(const auto& v) { return math::hypot(v.x, v.y, v.z); }

double mean(double sum, std::size_t count) { return count != 0 ? sum / static_cast<double>(count) : 0; }

} // namespace

Statistics swarm_statistics(const World& world, const Settings& /*settings*/) {
    double speed = 0;
    double heat = 0;
    world.each([&](const swarm::Velocity& v, const swarm::Heat& h) {
        speed += length_of(v);
        heat += h.heat;
    });
    return {{"mean_speed", mean(speed, world.count())}, {"mean_heat", mean(heat, world.count())}};
}

Statistics particles_statistics(const World& world, const Settings& settings) {
    World copy = world;
    const particles::Measurements measured = particles::measure(copy, settings);
    return {{"temperature", measured.temperature},
            {"pair_energy", measured.pair_energy},
            {"total_energy", measured.pair_energy + measured.kinetic_energy},
            {"virial", measured.virial}};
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

Statistics flock_statistics(const World& world, const Settings& /*settings*/) {
    std::array<double, 2> velocity{};
    double speed = 0;
    world.each([&](const torus::Velocity& v) {
        velocity = {velocity[0] + v.x, velocity[1] + v.y};
        speed += math::hypot(v.x, v.y);
    });
    return {{"polarisation", speed > 0 ? math::hypot(velocity[0], velocity[1]) / speed : 0}};
}

Statistics predators_statistics(const World& world, const Settings& /*settings*/) {
    return {{"prey", static_cast<double>(world.count<predators::Prey>())},
            {"hunters", static_cast<double>(world.count<predators::Hunter>())},
            {"kills", world.resource<predators::Kills>().prey}};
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

Statistics wolfsheep_statistics(const World& world, const Settings& /*settings*/) {
    double grown = 0;
    world.each([&](CellOf<const wolfsheep::Meadow> grass) { grown += grass->wait == 0 ? 1 : 0; });
    return {{"sheep", static_cast<double>(world.count<wolfsheep::Sheep>())},
            {"wolves", static_cast<double>(world.count<wolfsheep::Wolf>())},
            {"grass", grown}};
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

Statistics station_statistics(const World& world, const Settings& /*settings*/) {
    double seen = 0;
    world.each([&](const InterestSet& lights) { seen += static_cast<double>(lights.members().size()); });
    return {{"dropped_bags", static_cast<double>(world.count<station::Dropped>())},
            {"mean_lights_seen", mean(seen, world.count<InterestSet>())}};
}

Statistics fleet_statistics(const World& world, const Settings& /*settings*/) {
    double gold = 0;
    world.each([&](const fleet::Treasury& treasury) { gold += treasury.gold; });
    return {{"gold", gold}};
}

Statistics particles_results(const World& world, const Settings& settings) {
    World copy = world;
    const particles::Measurements measured = particles::measure(copy, settings);
    return {{"pairs", static_cast<double>(measured.pairs)},
            {"pair_energy", measured.pair_energy},
            {"virial", measured.virial},
            {"temperature", measured.temperature}};
}

} // namespace shoal::scenarios
