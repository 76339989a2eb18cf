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

/// The greatest few of some numbers.
struct Leaders {
    void merge(const Leaders& more) {
        values.insert(values.end(), more.values.begin(), more.values.end());
        const auto kept = static_cast<std::ptrdiff_t>(std::min(wanted, values.size()));
        std::ranges::partial_sort(values, values.begin() + kept, std::greater{});
        values.resize(kept);
    }

    std::size_t wanted = 0;
    std::vector<float> values;
};

} // namespace

Statistics swarm_statistics(const Survey& survey) {
    const auto [speed, heat] = survey.sum([](const World& part) {
        std::array<double, 2> sums{};
        part.each(
            [&](const swarm::Velocity& v, const swarm::Heat& h) { sums = {sums[0] + length_of(v), sums[1] + h.heat}; });
        return sums;
    });
    const std::uint64_t bodies = survey.count();
    return {{"mean_speed", mean(speed, bodies)}, {"mean_heat", mean(heat, bodies)}};
}

Statistics particles_statistics(const Survey& survey) {
    const particles::Measurements measured = particles::measure(survey);
    return {{"temperature", measured.temperature},
            {"pair_energy", measured.pair_energy},
            {"total_energy", measured.pair_energy + measured.kinetic_energy},
            {"virial", measured.virial}};
}

Statistics dambreak_statistics(const Survey& survey) {
    const dambreak::Tank tank = survey.resource<dambreak::Tank>();
    // Spray runs ahead of the surge, so the front is behind as many particles as make one row across the tank.
    Leaders front{static_cast<std::size_t>(tank.depth), {0}};
    front.merge(survey.sum([&front](const World& part) {
        Leaders own{front.wanted, {}};
        part.each([&](const dambreak::Position& p) { own.values.push_back(p.x + 0.5F); });
        own.merge({});
        return own;
    }));
    return {{"time", static_cast<double>(tank.steps) * dambreak::dt * std::sqrt(2.0 * tank.gravity / tank.column)},
            {"front", front.values.back() / tank.column}};
}

Statistics grains_statistics(const Survey& survey) {
    const auto [kinetic, rotational, height] = survey.sum([](const World& part) {
        std::array<double, 3> sums{};
        part.each([&](const grains::Position& p, const grains::Velocity& v, const grains::Spin& spin,
                      const grains::Radius& radius) {
            const double r = radius.value;
            const double half_mass = grains::mass_per_cube * r * r * r / 2;
            sums = {sums[0] + (half_mass * dot(vec(v), vec(v))),
                    sums[1] + (0.4 * half_mass * r * r * dot(vec(spin), vec(spin))), sums[2] + p.y};
        });
        return sums;
    });
    return {{"kinetic_energy", kinetic},
            {"rotational_energy", rotational},
            {"mean_height", mean(height, survey.count<grains::Position>())}};
}

Statistics flock_statistics(const Survey& survey) {
    const auto [x, y, speed] = survey.sum([](const World& part) {
        std::array<double, 3> sums{};
        part.each(
            [&](const torus::Velocity& v) { sums = {sums[0] + v.x, sums[1] + v.y, sums[2] + math::hypot(v.x, v.y)}; });
        return sums;
    });
    return {{"polarisation", speed > 0 ? math::hypot(x, y) / speed : 0}};
}

Statistics predators_statistics(const Survey& survey) {
    return {{"prey", static_cast<double>(survey.count<predators::Prey>())},
            {"hunters", static_cast<double>(survey.count<predators::Hunter>())},
            {"kills", survey.resource<predators::Kills>().prey}};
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

Statistics soma_statistics(const Survey& survey) {
    using namespace soma;
    const double own_share = survey.sum([](const World& part) {
        double sum = 0;
        part.each([&](const Position& p, const Red* is_red, Res<Medium<Red>> reds, Res<Medium<Blue>> blues) {
            const double red = reds->at(p).amount;
            const double blue = blues->at(p).amount;
            sum += red + blue > 0 ? (is_red != nullptr ? red : blue) / (red + blue) : 0.5;
        });
        return sum;
    });
    return {{"own_share", mean(own_share, survey.count())}};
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

Statistics particles_results(const Survey& survey) {
    const particles::Measurements measured = particles::measure(survey);
    return {{"pairs", static_cast<double>(measured.pairs)},
            {"pair_energy", measured.pair_energy},
            {"virial", measured.virial},
            {"temperature", measured.temperature}};
}

} // namespace shoal::scenarios
