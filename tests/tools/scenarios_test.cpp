#include "scenarios/fleet.hpp"
#include "scenarios/grains.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/predators.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/swarm.hpp"
#include "spatial/full_scan.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

using namespace shoal;
using namespace shoal::scenarios;
using namespace test;

namespace {

World started(const Scenario& scenario, std::size_t entities, std::uint64_t seed) {
    World world(seed);
    scenario.populate(world, entities);
    return world;
}

/// On a schedule of its own.
World advanced(World world, const Scenario& scenario, const Settings& settings, int steps) {
    Schedule schedule(settings);
    scenario.add_systems(schedule);
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
    return world;
}

} // namespace

TEST_CASE("each scenario has one hash under any settings and across a copy, and another for another seed") {
    const Scenario scenario = GENERATE(from_range(all()));
    const std::size_t entities = scenario.name.starts_with("particles") ? 1100 : 5003;
    constexpr int half = 12; // Long enough for several builds of the neighbour lists.
    const World start = started(scenario, entities, 1);
    const std::uint64_t expected = advanced(start, scenario, {.threads = 1}, 2 * half).hash();
    const World halfway = advanced(start, scenario, {.threads = 2}, half);

    CHECK(halfway.hash() != expected);
    for (const Settings& settings : varied_settings()) {
        CAPTURE(scenario.name, describe(settings));
        const World whole = advanced(start, scenario, settings, 2 * half);
        whole.validate();
        CHECK(whole.hash() == expected);
        CHECK(advanced(halfway, scenario, settings, half).hash() == expected);
    }
    CHECK(advanced(started(scenario, entities, 2), scenario, {}, 2 * half).hash() != expected);
}

TEST_CASE("swarm follows its definition") {
    using namespace swarm;
    World world;
    const Entity fast =
        world.spawn(Position{0, 101, -101}, Velocity{0, 12, 9}, Acceleration{}, Heat{8.9F, 9}, Life{4.99F, 5});
    const Entity slow = world.spawn(Position{1, 1, 1}, Velocity{1, 0, 0}, Acceleration{}, Heat{1, 9}, Life{1, 5});
    world = advanced(world, named("swarm"), {}, 1);

    CHECK(world.get<Velocity>(fast).y == Approx(-6.4).epsilon(1e-4)); // Slowed to 8, and turned back at the wall.
    CHECK(world.get<Velocity>(fast).z == Approx(4.8).epsilon(1e-4));  // Outside, but already heading in.
    CHECK(world.get<Heat>(fast).heat == 9);
    CHECK(world.get<Life>(fast).age == 0);

    const double gained = -50.0 / 8 / 60;
    CHECK(world.get<Position>(slow).x == Approx(1 + ((1 + gained) / 60)));
    CHECK(world.get<Heat>(slow).heat == Approx(0.99 + ((((1 + gained) * (1 + gained)) + (2 * gained * gained)) / 60)));
    CHECK(world.get<Life>(slow).age == Approx(1 + (1.0 / 60)));
}

TEST_CASE("particles starts from the published lattice, conserves energy and agrees with a full scan") {
    using namespace particles;
    const Configuration lattice = fcc_lattice(500, 1);
    World world;
    populate_in_batches(world, [left = &lattice]() mutable { return std::exchange(left, nullptr); });
    const Measurements before = measure(world, {});
    CHECK(before.temperature == Approx(1.44));
    CHECK(before.pair_energy / 500 == Approx(-6.7733681).epsilon(1e-7)); // LAMMPS's log for this lattice.

    world = advanced(world, named("particles"), {}, 60);
    const Measurements after = measure(world, {});
    const auto total_energy = [](const Measurements& m) { return m.pair_energy + (m.temperature * 1497 / 2); };
    CHECK(after.temperature < 1);
    CHECK(total_energy(after) == Approx(total_energy(before)).epsilon(0.005));

    std::vector<std::array<double, 3>> points;
    world.each([&](const Position& p) { points.push_back({p.x, p.y, p.z}); });
    Measurements scanned{};
    for (std::size_t i = 0; i < points.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (const auto r2 = static_cast<double>(distance_squared(points[i], points[j], lattice.box)); r2 < 6.25) {
                ++scanned.pairs;
                scanned.pair_energy += 4 * (std::pow(r2, -6) - std::pow(r2, -3));
                scanned.virial += (48 * std::pow(r2, -6)) - (24 * std::pow(r2, -3));
            }
        }
    }
    CHECK(after.pairs == scanned.pairs);
    CHECK(after.pair_energy == Approx(scanned.pair_energy).epsilon(1e-11));
    CHECK(after.virial == Approx(scanned.virial).epsilon(1e-9));
}

TEST_CASE("particles in single precision stay close to those in double") {
    const auto after_steps = [](std::string_view name) {
        World world = advanced(started(named(name), 500, 1), named(name), {}, 60);
        return particles::measure(world, {});
    };
    const particles::Measurements precise = after_steps("particles");
    const particles::Measurements rough = after_steps("particles-float");
    CHECK(rough.temperature == Approx(precise.temperature).epsilon(1e-4));
    CHECK(rough.pair_energy == Approx(precise.pair_energy).epsilon(1e-4));
    CHECK(rough.temperature != precise.temperature);
}

TEST_CASE("the dam break's front follows Martin and Moyce's experiment", "[long]") {
    const Scenario& scenario = named("dambreak");
    World world = started(scenario, 1024, 1);
    Schedule schedule;
    scenario.add_systems(schedule);
    const auto statistic = [&](std::size_t nth) { return scenario.measure(world, {})[nth].second; };
    // Times and fronts from their paper of 1952, as the PySPH project read them from its figure.
    for (const auto& [time, front] :
         {std::pair{0.832, 1.217}, {1.219, 1.474}, {1.997, 2.292}, {2.547, 2.995}, {3.345, 4.134}, {4.034, 4.944}}) {
        while (statistic(0) < time) {
            schedule.run(world);
        }
        CHECK(std::abs(statistic(1) - front) < 0.2 * front);
    }
}

TEST_CASE("grains land where LAMMPS has them") {
    const World world = advanced(started(named("grains"), 54, 1), named("grains"), {}, 2000);
    std::array<double, 3> sums{};
    world.each([&](const grains::Position& p) {
        sums = {sums[0] + (p.x * p.x), sums[1] + (p.y * p.y), sums[2] + (p.z * p.z)};
    });
    // From LAMMPS of 29 Sep 2021 on the same grains, with gran/hooke/history, walls of wall/gran hooke and nve/sphere.
    // Its first velocities have half a step of gravity added, since it keeps them in step with the positions.
    CHECK(sums[0] == Approx(1008.15464937).epsilon(1e-9));
    CHECK(sums[1] == Approx(204.701803548).epsilon(1e-9));
    CHECK(sums[2] == Approx(249.555026077).epsilon(1e-9));
    CHECK(named("grains").measure(world, {})[1].second > 7); // They have set each other spinning.
}

TEST_CASE("in predators kills are contested, one prey feeds one hunter, and both kinds live on") {
    using namespace predators;
    World world = started(named("predators"), 2000, 1);
    Schedule schedule;
    add_systems(schedule);
    std::uint32_t lost_claims = 0;
    std::uint32_t kills = 0;
    for (int step = 0; step < 400; ++step) {
        schedule.run(world);
        REQUIRE(world.skipped_commands() == 0); // A second hunter's despawn would be skipped.
        kills += world.resource<Kills>().prey;
        lost_claims += world.resource<Kills>().claims - world.resource<Kills>().prey;
    }
    CHECK(lost_claims > 0);
    CHECK(kills > 2000); // More than were ever there at the start.
    CHECK(world.count<Prey>() > 200);
    CHECK(world.count<Hunter>() > 20);
}

TEST_CASE("in fleet, just the ships at an ally's planet pay it") {
    World world = advanced(started(named("fleet"), 3000, 1), named("fleet"), {}, 15);
    std::map<Entity, double> expected;
    world.each([&](Entity planet, const fleet::Treasury& treasury) { expected[planet] = treasury.gold; });
    std::size_t paying = 0;
    world.each([&](const fleet::Cargo& cargo, TargetsOf<fleet::DockedTo> planet, TargetsOf<fleet::BelongsTo> faction) {
        if (world.related<fleet::AlliedTo>(faction.first(), world.targets<fleet::RuledBy>(planet.first()).at(0))) {
            expected[planet.first()] += 0.05 * cargo.worth;
            ++paying;
        }
    });
    CHECK(paying == Approx(world.count<fleet::Ship>() / 8).epsilon(0.2));
    world = advanced(world, named("fleet"), {}, 1);
    for (const auto& [planet, gold] : expected) {
        CHECK(world.get<fleet::Treasury>(planet).gold == Approx(gold));
    }
}
