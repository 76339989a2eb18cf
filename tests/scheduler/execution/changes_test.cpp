#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

void add_change_reader(Schedule& schedule, const std::string& name, Entities& seen) {
    schedule.add(name, [&seen](Entity entity, Changed<Number>) mutable { seen.push_back(entity); });
}

} // namespace

TEST_CASE("a reader that sleeps while the clock passes 2^32 sees the one change, once") {
    World world;
    world.enable_change_detection<Number>();
    const Entities all = spawn_all(world, 2, numbered);
    Entities seen;
    Schedule schedule;
    add_change_reader(schedule, "read", seen);
    schedule.run(world);
    CHECK(std::exchange(seen, {}) == all);

    world.modify<Number>(all[0], [](Number& number) { ++number.value; });
    const std::uint64_t sleep = GENERATE((1ULL << 32U) - 2, 1ULL << 32U, 3ULL << 32U);
    for (int run = 0; run < 3; ++run) {
        world.advance_tick(sleep);
        schedule.run(world);
    }
    CHECK(seen == Entities{all[0]});
}

TEST_CASE("each late reader sees every row once, and leaves the other alone") {
    World world;
    int warnings = 0;
    world.set_warning_handler(
        [&](std::string_view text) { warnings += text.starts_with("system \"first\"") ? 1 : 100; });
    const Entities all = spawn_all(world, 700, numbered);
    Entities first;
    Entities second;
    Schedule schedule;
    add_change_reader(schedule, "first", first);
    schedule.run(world);
    schedule.run(world);
    add_change_reader(schedule, "second", second);
    schedule.run(world);
    schedule.run(world);
    CHECK(first == all);
    CHECK(second == all);
    CHECK(warnings == 1);
}

TEST_CASE("a reader that runs every tenth step gets all ten removals, and the log is then freed") {
    World world;
    const Entities all = spawn_all(world, 21, numbered);
    Entities seen;
    Schedule schedule;
    schedule.add("read", [&](Removals<Number> removed) { seen.assign(removed.begin(), removed.end()); }).every(10);
    schedule.run(world);
    const detail::Storage& storage = detail::storage_of(world);
    const detail::RemovalLog& log = storage.removal_logs[storage.removal_logs.types().front()];
    for (std::ptrdiff_t step = 1; step <= 20; ++step) {
        step % 2 == 0 ? world.despawn(all[step]) : world.remove<Number>(all[step]);
        CHECK(log.capacity() != 0);
        schedule.run(world);
        if (step % 10 == 0) {
            CHECK(seen == Entities(all.begin() + step - 9, all.begin() + step + 1));
            CHECK(log.capacity() == 0);
        }
    }
    schedule.detach(world);
    world.despawn(all[0]);
    CHECK(log.capacity() == 0);
}

TEST_CASE("changes and removals are offered again after a step that threw") {
    World world;
    Entities seen;
    std::size_t removals = 0;
    bool throws = true;
    Schedule schedule;
    add_change_reader(schedule, "read", seen);
    schedule.add("count", [&](Removals<Number> removed) { removals += removed.size(); });
    schedule.add("fail", [&](World&) { throws ? throw Error("failed") : void(); });
    schedule.attach(world);
    const Entities all = spawn_all(world, 2, numbered);
    world.despawn(all[1]);

    CHECK_REFUSED(schedule.run(world), "failed");
    throws = false;
    schedule.run(world);
    schedule.run(world);
    CHECK(seen == Entities{all[0], all[0]});
    CHECK(removals == 2);
}

TEST_CASE("a system doesn't see its own writes, and sees those of a system that takes the world") {
    World world;
    world.enable_change_detection<Number>();
    const Entities all = spawn_all(world, 2, numbered);
    Schedule schedule;
    schedule.add("bump", [](Number& number, Changed<Number>) { number.value += 10; });
    schedule.add("touch", [&](World& whole) { whole.modify<Number>(all[1], [](Number&) {}); });
    for (int step = 0; step < 3; ++step) {
        schedule.run(world);
    }
    CHECK(world.get<Number>(all[0]).value == 10);
    CHECK(world.get<Number>(all[1]).value == 31);
}

TEST_CASE("a sum over changed rows counts no other") {
    World world;
    world.enable_change_detection<Number>();
    const Entities all = spawn_all(world, 1000, numbered);
    Schedule schedule;
    schedule.add("sum",
                 [](const Lanes<Number>& number, Changed<Number>, ReduceLanes<Mood> sum) { sum.add({number.value}); });
    schedule.run(world);
    CHECK(world.resource<Mood>().value == 499'500);
    world.insert(all[3], Number{3});
    world.insert(all[998], Number{40});
    schedule.run(world);
    CHECK(world.resource<Mood>().value == 43);
}
