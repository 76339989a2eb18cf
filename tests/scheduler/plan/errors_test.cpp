#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/settings.hpp"

#include <shoal/scheduler.hpp>

#include <atomic>

using namespace shoal;
using namespace test;

TEST_CASE("a throw in the middle of a chain arrives once, and the world can be stepped again") {
    const Settings settings = GENERATE(from_range(varied_settings()));
    CAPTURE(describe(settings));
    World world;
    world.spawn_many(5000, numbered);
    world.insert_resource(Total{0});
    bool fails = true;
    std::atomic<std::size_t> dependant_rows = 0;
    std::atomic<std::size_t> messages = 0;
    std::atomic<bool> sibling_was_cut_short = false;

    Schedule schedule(settings);
    schedule.add("sibling", [&](ParallelFor parallel, ResMut<Total>) {
        if (parallel.sum(100'000, [](std::size_t) { return 1; }) != 100'000) {
            sibling_was_cut_short = true;
        }
    });
    schedule.add("first", [](Entity e, Number&, Commands& commands, Outbox<int> outbox) {
        commands.spawn(Name{"a name that is too long to be stored inline"});
        outbox.send(e, 1);
    });
    schedule.add("middle", [&](Number& number) {
        if (fails && number.value >= 1000) {
            throw std::out_of_range(std::to_string(number.value));
        }
    });
    schedule.add("dependant", [&](Lookup<const Number>, Inbox<int> inbox, With<Number>) {
        ++dependant_rows;
        messages += inbox.size();
    });

    for (int attempt = 0; attempt < 3; ++attempt) {
        try {
            schedule.run(world);
            FAIL("nothing was thrown");
        } catch (const std::out_of_range& error) {
            CHECK(std::string(error.what()) == "1000"); // The first in storage order, whichever thread met it.
        }
        world.validate();
    }
    CHECK(dependant_rows == 0);
    CHECK(world.count<Name>() == 0);

    fails = false;
    schedule.run(world);
    CHECK(dependant_rows == 5000);
    CHECK(messages == 5000);
    CHECK(world.count<Name>() == 5000);
    CHECK_FALSE(sibling_was_cut_short);
}

TEST_CASE("a failed step moves no system's period or random numbers on") {
    const Settings settings = GENERATE(from_range(varied_settings()));
    CAPTURE(describe(settings));
    const auto draws_with_failures = [&](int failing_every) {
        World world;
        world.spawn(Number{}, Total{}, Position{});
        bool fails = false;
        std::array<std::uint64_t, 2> drawn{};
        Schedule schedule(settings);
        schedule.add("before", [&](Total&, Random random) { drawn[0] = random.bits(); }).every(3);
        schedule.add("culprit", [&](Number&) {
            if (fails) {
                throw Error("on purpose");
            }
        });
        schedule.add("after", [&](Position&, Random random) { drawn[1] = random.bits(); });
        std::vector<std::array<std::uint64_t, 2>> by_step;
        for (int step = 1; step <= 10; ++step) {
            if (step % failing_every == 0) {
                fails = true;
                CHECK_REFUSED(schedule.run(world), "on purpose");
            }
            fails = false;
            drawn = {};
            schedule.run(world);
            CHECK((drawn[0] != 0) == (step % 3 == 1));
            by_step.push_back(drawn);
        }
        return by_step;
    };
    CHECK(draws_with_failures(2) == draws_with_failures(100));
}

TEST_CASE("a system whose parameters alias is refused when added") {
    Schedule schedule;
    CHECK_REFUSED(schedule.add("twice", [](Number&, const Number&) {}), "\"twice\"", "test::Number", "take it once");
    CHECK_REFUSED(schedule.add("x", [](Number&, Lookup<const Number>) {}), "send them messages");
    CHECK_REFUSED(schedule.add("x", [](const Number&, ResMut<Number>) {}), "alias");
    CHECK_REFUSED(schedule.add("x", [](Reduce<Number>, Reduce<Number>) {}), "alias");
    CHECK_REFUSED(schedule.add("x", [](Inbox<int>, Inbox<int>) {}), "alias");
    CHECK_REFUSED(schedule.add("x", [](World&, Res<Total>) {}), "takes the World", "test::Total");
    CHECK_REFUSED(schedule.add("x", [](World&, Entity) {}), "takes the World");
    CHECK_REFUSED(schedule.add("x", [](const Number&, Reduce<Number>) {}), "a type of its own");
    CHECK_REFUSED(schedule.add("x", [](Number&, Without<Number>) {}), "requires and excludes test::Number");
    CHECK_REFUSED(schedule.add("x", [](Random, Random) {}), "take it once");
    CHECK_REFUSED(schedule.add("x", [](Random&, ParallelFor) {}), "const Random&", "keyed");
    CHECK(schedule.groups().empty());
    schedule.add("keyed draws", [](const Random&, ParallelFor) {});

    schedule.add("x",
                 [](const Number&, Lookup<const Number>, Inbox<int>, Outbox<int>, Res<Position>, Reduce<Position>) {});
    CHECK_REFUSED(schedule.add("x", [] {}), "already has", "\"x\"");
    CHECK_REFUSED(schedule.add("", [] {}), "empty name");
    CHECK_REFUSED(schedule.add("y", [] {}).every(0), "every 0");
    CHECK_REFUSED(Schedule(Settings{.grain = 0}), "grain");
}

TEST_CASE("misuse inside a step is refused") {
    World world;
    world.spawn(Number{1});
    Schedule schedule;
    const auto step_with = [&](auto body) {
        schedule = Schedule();
        schedule.add("culprit", body);
        schedule.run(world);
    };
    CHECK_REFUSED(step_with([](Res<Total>) {}), "no resource test::Total", "\"culprit\"");
    CHECK_REFUSED(step_with([&](Entity entity) { world.despawn(entity); }), "Commands");
    CHECK_REFUSED(step_with([&](World& same) { schedule.run(same); }), "middle of its own step");
    CHECK_REFUSED(step_with([&] { schedule.sync(); }), "middle of its own step");
    CHECK_REFUSED(step_with([&] { Schedule().run(world); }), "can't run");
    CHECK_REFUSED(step_with([](Commands& commands, Outbox<int> outbox) { outbox.send(commands.spawn(), 1); }),
                  "placeholder");
    CHECK_REFUSED(step_with([](Commands& commands, ParallelFor parallel) {
                      parallel(9, [&](std::size_t) { commands.spawn(); });
                  }),
                  "Commands", "ParallelFor");
    CHECK_REFUSED(
        step_with([](Reduce<Number> sum, ParallelFor parallel) { parallel(9, [&](std::size_t) { sum.add({1}); }); }),
        "Reduce", "ParallelFor::sum");
    CHECK_REFUSED(step_with([](World& same) { same = World(same); }), "assigned to the world");
    CHECK(world.count() == 1);
    world.validate();
}
