#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/colony.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

void step_colony(World& world, const Settings& settings, int steps) {
    Schedule schedule = colony::schedule(settings);
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
}

/// Into a world that shares nothing with the saved one.
World loaded_colony(const std::string& path) {
    World world;
    colony::schedule({.threads = 1}).attach(world);
    colony::load(world, path);
    return world;
}

} // namespace

TEST_CASE("a run that is saved and resumed after every step, under other settings, ends as the unbroken one") {
    const unsigned seed = GENERATE(range(0U, 3U));
    constexpr int steps = 20;
    const Scratch scratch;
    World unbroken = colony::populated(2400, seed);
    World broken = unbroken;
    Schedule schedule = colony::schedule({.threads = 1});
    const std::vector<Settings> settings = varied_settings();
    for (int step = 0; step < steps; ++step) {
        CAPTURE(seed, step);
        schedule.run(unbroken);
        step_colony(broken, settings[step % settings.size()], 1);
        if (step == 9) {
            unbroken.trim();
            broken.trim();
        }
        save_snapshot(broken, scratch / "colony");
        broken = loaded_colony(scratch / "colony");
        REQUIRE(broken.hash() == unbroken.hash());
    }
    CHECK(unbroken.resource<colony::Ants>().upkeep().patches > 5);
    CHECK(unbroken.resource<colony::Ants>().upkeep().rebuilds > 2);
    CHECK((snapshot_bytes(broken) == snapshot_bytes(unbroken)));
}

TEST_CASE("a rollback, to a file or to a copy, leaves no trace of what was undone") {
    struct Stranger {
        int value;
    };
    const auto carry_on = [](World& world) {
        const Entity direct = world.spawn(Stranger{2});
        world.each([&](Commands& commands) { commands.spawn(Stranger{3}, Link{direct, 1}); });
        step_colony(world, {}, 5);
        return snapshot_bytes(world);
    };
    const Scratch scratch;
    World world = colony::populated(300, 1);
    step_colony(world, {}, 5);
    const World copy = world;
    save_snapshot(world, scratch / "five");
    World faithful = colony::populated(300, 1);
    step_colony(faithful, {}, 5);
    const std::string expected = carry_on(faithful);

    for (const bool from_file : {true, false}) {
        world.spawn(Stranger{1}, Marked{});
        step_colony(world, {}, 2);
        from_file ? static_cast<void>(load_snapshot(world, scratch / "five")) : static_cast<void>(world = copy);
        CHECK((carry_on(world) == expected));
    }
}

TEST_CASE("loading keeps the world's listeners, and those of the entities that it brings back") {
    const Scratch scratch;
    std::string heard;
    World world;
    const Entity kept = world.spawn();
    save_snapshot(world, scratch / "world");
    const Entity later = world.spawn();
    world.set_hook([&](OnEmit<Marked>) { heard += 'h'; });
    world.observe(kept, [&](OnEmit<Marked>) { heard += 'k'; });
    world.observe(later, [&](OnEmit<Marked>) { heard += 'l'; });

    load_snapshot(world, scratch / "world");
    REQUIRE(world.spawn() == later);
    world.emit(kept, Marked{});
    world.emit(later, Marked{});
    CHECK(heard == "hkh");
}

TEST_CASE("a snapshot records the instruction set, and resumes on another with no warning") {
    const Scratch scratch;
    World world;
    Schedule schedule;
    schedule.add("count", [](Number& number) { ++number.value; });
    schedule.run(world);
    save_snapshot(world, scratch / "same");
    CHECK(inspect_snapshot(scratch / "same").simd == compiled_simd);
    detail::storage_of(world).systems.simd["main"].simd = Simd::generic;
    save_snapshot(world, scratch / "other");

    world.set_warning_handler([](std::string_view warning) { FAIL(warning); });
    CHECK(load_snapshot(world, scratch / "other").simd == Simd::generic);
    schedule.run(world);
}

TEST_CASE("a schedule makes its relations known, and warns once of saved systems that it has lost") {
    const Scratch scratch;
    const auto counter = [](SystemState<Number> count, TargetsOf<Marked>) { ++count->value; };
    World saved;
    saved.relate<Marked>(saved.spawn(), saved.spawn());
    Schedule before;
    before.add("old", counter);
    before.add("kept", counter);
    before.run(saved);
    save_snapshot(saved, scratch / "world");

    World world;
    std::vector<std::string> warnings;
    world.set_warning_handler([&](std::string_view warning) { warnings.emplace_back(warning); });
    Schedule after;
    after.add("new", counter);
    after.add("kept", counter);
    after.attach(world);
    load_snapshot(world, scratch / "world");
    after.run(world);
    after.run(world);
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].find("for \"old\" of") != std::string::npos);

    Schedule gone;
    gone.add("old", [] {});
    gone.detach(world);
    save_snapshot(world, scratch / "world");
    CHECK(inspect_snapshot(scratch / "world").systems.size() == 2);
}

TEST_CASE("the sample of format version 1 opens whole, and runs on") {
    const std::string path = SHOAL_TESTS_DIR "/snapshot/samples/v1-colony.shoal";
    World world = loaded_colony(path);
    const SnapshotInfo info = inspect_snapshot(path);
    CHECK(info.format_version == 1);
    CHECK(info.notes == SnapshotNotes{{"made by", "colony::populated(120, 5), and 14 steps"}});
    CHECK(world.seed() == 5);
    CHECK(world.count() == info.entities);
    // These sums pin the values whatever becomes of the hash, which also covers resources and links.
    std::uint64_t numbers = 0;
    int places = 0;
    world.each(
        [&](Entity entity, const Number& number, OnOrOff) { numbers += std::uint64_t{entity.index} * number.value; });
    world.each([&](const Position& p, OnOrOff) { places += std::isnan(p.x) ? 0 : static_cast<int>(p.x * 16); });
    CHECK(numbers == 18275490777241U);
    CHECK(places == 28153);
    CHECK(world.hash() == 13711557185555799005U);
    CHECK(world.resource<colony::Ants>().upkeep().patches == 11);

    const Scratch scratch;
    save_snapshot(world, scratch / "again");
    World again = loaded_colony(scratch / "again");
    for (World* each : {&world, &again}) {
        each->set_warning_handler([](std::string_view) {});
        step_colony(*each, {}, 5);
        each->validate();
    }
    CHECK((snapshot_bytes(again) == snapshot_bytes(world)));
}
