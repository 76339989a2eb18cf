// A state that has blown up or gone non-finite is an error, and is never saved.

#include "scenarios/fleet.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/predators.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/swarm.hpp"
#include "scenarios/torus.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <shoal/spatial.hpp>

#include <csignal>

using namespace shoal;
using namespace test;

namespace {

/// Saves the scenario after three steps, and then changes that file's world.
void save_altered(const std::string& name, const std::string& entities, const std::string& path,
                  const std::function<void(World&)>& alter) {
    run_for_json({"run", name, "--entities", entities, "--steps", "3", "--save", path});
    World world;
    world.set_warning_handler([](std::string_view) {});
    scenarios::named(name).populate(world, 500); // So that it knows the types.
    for (const ComponentType& type : scenarios::named(name).types) {
        Untyped(world).add_type(type);
    }
    Schedule schedule;
    scenarios::named(name).add_systems(schedule);
    schedule.attach(world);
    const SnapshotInfo info = scenarios::named(name).load(world, path);
    alter(world);
    save_snapshot(world, path, info.notes);
}

template <class T, class Field>
std::function<void(World&)> setting_one(Field T::* field, double value) {
    return [=](World& world) {
        Entity last;
        world.each([&](Entity entity, const T&) { last = entity; });
        T changed = world.get<T>(last);
        changed.*field = static_cast<Field>(value);
        world.insert(last, changed);
    };
}

void check_fails_and_keeps(const std::string& path, const std::vector<std::string>& arguments, std::string_view cause) {
    const std::string before = read_file(path);
    check_fails(arguments, cause);
    CHECK((read_file(path) == before));
}

/// Raises Ctrl-C when the progress bar is first drawn, which is after the first step.
class InterruptingBuffer : public std::stringbuf {
    int sync() override { return std::exchange(has_raised_, true) ? 0 : std::raise(SIGINT); }

    bool has_raised_ = false;
};

} // namespace

TEST_CASE("too long a time step is an error that names the step, and the last sound checkpoint stays") {
    const Scratch scratch;
    const std::string saved = scratch / "run.shoal";
    const std::string dt = GENERATE("0.04", "0.05", "0.5", "1e200");
    CAPTURE(dt);
    std::vector<std::string> run{"run", "particles", "--entities", "500", "--dt", dt, "--steps", "200"};
    check_fails(run, "blew up in step ");
    run_for_json({"run", "particles", "--entities", "500", "--steps", "2", "--save", saved});
    run.insert(run.end(), {"--save", saved});
    check_fails_and_keeps(saved, run, "smaller --dt");

    run.insert(run.end(), {"--save-every", "1"});
    const std::string errors = run_command(run).errors;
    const nlohmann::json last = run_for_json({"run", "particles", "--resume", saved, "--steps", "0"});
    CHECK(last.at("temperature").get<double>() < 7);
    if (errors.find("in step 1:") == std::string::npos) {
        const std::string step = "in step " + std::to_string(last.at("total_steps").get<int>() + 1) + ':';
        CHECK(errors.find(step) != std::string::npos);
        check_fails_and_keeps(saved, {"run", "particles", "--resume", saved, "--save", saved}, step);
    }
}

TEST_CASE("tune gives no times for a run that blows up") {
    check_fails({"tune", "particles", "--entities", "256", "--dt", "0.5", "--steps", "1"}, "blew up in step 1");
}

TEST_CASE("one atom that runs away is found among many, between the regular checks too") {
    const Scratch scratch;
    const std::string saved = scratch / "run.shoal";
    save_altered("particles", "16384", saved, [](World& world) {
        using scenarios::particles::Position;
        std::vector<Entity> atoms;
        world.each([&](Entity atom, const Position&) { atoms.push_back(atom); });
        const Position near = world.get<Position>(atoms.front());
        world.insert(atoms.back(), Position{near.x + 0.55, near.y, near.z});
    });
    check_fails_and_keeps(saved, {"run", "particles", "--resume", saved, "--steps", "1", "--save", saved},
                          "blew up in step 4");
}

TEST_CASE("sound runs raise no alarm, however hot, fast, thin or long") {
    const Scratch scratch;
    run_for_json({"run", "particles", "--entities", "256", "--steps", "1000", "--dt", "0.01"});
    for (const char* cutoff : {"1e-30", "0.9", "1.122", "1.5"}) {
        run_for_json({"run", "particles", "--entities", "256", "--steps", "200", "--cutoff", cutoff});
    }
    // A heavy projectile, a pair that starts high on the repulsive wall, a drifting pair, and one at rest.
    for (const char* atoms : {"Ar 0 0 0 30 0 0 100\nAr 3 0 0 0 0 0 1\n", "Ar 0 0 0 0 0 0 1\nAr 0.75 0 0 0 0 0 1\n",
                              "Ar 0 0 0 500 0 0 1\nAr 1 0 0 500 0 0 1\n", "Ar 0 0 0 0 0 0 1\nAr 2 0 0 0 0 0 1\n"}) {
        write_file(scratch / "two.xyz", "2\nLattice=\"20 0 0 0 20 0 0 0 20\" "
                                        "Properties=species:S:1:pos:R:3:velo:R:3:masses:R:1\n" +
                                            std::string(atoms));
        CAPTURE(atoms);
        run_for_json({"run", "particles", "--input", scratch / "two.xyz", "--steps", "1000", "--dt", "0.002"});
    }
}

TEST_CASE("a non-finite value in any scenario is found, and its field named") {
    using namespace scenarios;
    const double value = GENERATE(NAN, -INFINITY);
    const Scratch scratch;
    const std::string saved = scratch / "run.shoal";
    for (const auto& [name, field, alter] : {
             std::tuple{"swarm", "Life.age", setting_one(&swarm::Life::age, value)},
             std::tuple{"particles", "Velocity.z", setting_one(&particles::Velocity::z, value)},
             std::tuple{"flock", "Velocity.y", setting_one(&torus::Velocity::y, value)},
             std::tuple{"predators", "Energy.amount", setting_one(&predators::Energy::amount, value)},
             std::tuple{"station", ".angle", setting_one(&LocalTransform<float, 2>::angle, value)},
             std::tuple{"fleet", "Cargo.worth", setting_one(&fleet::Cargo::worth, value)},
         }) {
        save_altered(name, "500", saved, alter);
        check_fails({"run", name, "--resume", saved}, "non-finite by step 3");
        check_fails_and_keeps(saved, {"run", name, "--resume", saved, "--steps", "0", "--save", saved}, field);
    }
}

TEST_CASE("a NaN that arises in the middle of a run reaches no checkpoint, row or summary") {
    const Scratch scratch;
    const std::string saved = scratch / "run.shoal";
    // Wrapping a position then divides by 0.
    save_altered("flock", "100", saved, [](World& world) { world.insert_resource(scenarios::torus::Torus{0}); });
    const auto run_with = [&](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"run", "flock", "--resume", saved});
        return flags;
    };
    check_fails(run_with({"--steps", "2"}), "non-finite after step 3 and by step 5");
    check_fails(run_with({"--steps", "1100"}), "by step 1027");
    check_fails_and_keeps(saved, run_with({"--save", saved}), "Position.x");
    check_fails_and_keeps(saved, run_with({"--save", saved, "--save-every", "2"}), "in step 4");
    check_fails(run_with({"--stats", scratch / "stats.csv"}), "in step 4");
    CHECK(read_file(scratch / "stats.csv").find("\n4,") == std::string::npos);

    const std::string before = read_file(saved);
    InterruptingBuffer errors;
    std::ostream error_stream(&errors);
    std::ostringstream out;
    CHECK(harness::command::execute(run_with({"--save", saved}), out, error_stream, true) == 1);
    CHECK(errors.str().find("non-finite in step 4") != std::string::npos);
    CHECK((read_file(saved) == before));
}
