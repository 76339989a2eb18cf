// Order, sync points, conditions and fusion.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

/// Fused systems are joined by '+'.
std::string plan_of(const Schedule& schedule) {
    std::string plan;
    for (const std::vector<std::string>& group : schedule.groups()) {
        for (const std::string& name : group) {
            plan += name + (&name == &group.back() ? ' ' : '+');
        }
    }
    return plan;
}

void nothing() {}
void write_number(Number& /*number*/) {}

} // namespace

TEST_CASE("the system that says before or after is the one that moves") {
    Schedule schedule;
    SystemOptions a = schedule.add("a", nothing);
    schedule.add("b", nothing);
    SystemOptions c = schedule.add("c", nothing);
    SystemOptions d = schedule.add("d", nothing);
    CHECK(plan_of(schedule) == "a b c d ");
    SECTION("before") {
        c.before("a");
        CHECK(plan_of(schedule) == "c a b d ");
        c.after("d");
        CHECK(plan_of(schedule) == "d c a b ");
    }
    SECTION("after") {
        a.after("c");
        CHECK(plan_of(schedule) == "b c a d ");
    }
    SECTION("a cycle is named") {
        a.after("c");
        c.after("d");
        d.after("a");
        CHECK_REFUSED(plan_of(schedule), R"("a" after "c" after "d" after "a")");
    }
    SECTION("an unknown name is named") {
        a.after("e");
        World world;
        CHECK_REFUSED(schedule.run(world), "\"a\"", "\"e\"");
    }
}

TEST_CASE("systems are fused only when all their conflicts are on the visited row") {
    const auto plan_with = [](auto body) {
        Schedule schedule;
        schedule.add("a", [](Number&, Outbox<int>, Reduce<Position>) {});
        schedule.add("b", body);
        return plan_of(schedule);
    };
    CHECK(plan_with([](Lanes<Number>&) {}) == "a+b ");
    CHECK(plan_with([](const Number&, Res<Total>, Lookup<const Link>, Commands&, Random) {}) == "a+b ");
    CHECK(plan_with([](Link&, Lookup<const Number>) {}) == "a b ");
    CHECK(plan_with([](Link&, Res<Number>) {}) == "a b ");
    CHECK(plan_with([](Link&, Res<Position>) {}) == "a b ");
    CHECK(plan_with([](Link&, Inbox<int>) {}) == "a b ");
    CHECK(plan_with([](Link&, ResMut<Total>) {}) == "a b ");
    CHECK(plan_with([calls = 0U](Number& number) mutable { number.value = ++calls; }) == "a b ");

    Schedule unfused(Settings{.fusion = false});
    unfused.add("a", write_number);
    unfused.add("b", write_number);
    CHECK(plan_of(unfused) == "a b ");
}

TEST_CASE("fused systems take turns on each block") {
    World world;
    world.spawn_many(600, numbered);
    std::string turns;
    Schedule schedule(Settings{.threads = 1});
    schedule.add("a", [&](Columns<Number>) { turns += 'a'; });
    schedule.add("b", [&](Columns<Number>) { turns += 'b'; });
    schedule.run(world);
    CHECK(turns == "ababab");
}

TEST_CASE("commands apply at a sync, before a system declared after their own, and at the end") {
    World world;
    std::vector<std::size_t> seen;
    const auto spawn = [](Commands& commands) { commands.spawn(); };
    const auto look = [&](const World& current) { seen.push_back(current.count()); };
    Schedule schedule;
    schedule.add("spawn 1", spawn);
    schedule.add("not yet", look);
    schedule.sync();
    schedule.add("synced", look);
    schedule.add("spawn 2", spawn);
    schedule.add("after", look).after("spawn 2");
    schedule.add("spawn 3", spawn).before("target of before");
    schedule.add("target of before", look);
    schedule.add("spawn 4", spawn);
    schedule.add("after one already applied", look).after("spawn 1");
    schedule.run(world);
    CHECK(seen == std::vector<std::size_t>{0, 1, 2, 3, 3});
    CHECK(world.count() == 4);
}

TEST_CASE("one system queues a death and another an insert") {
    const bool death_first = GENERATE(true, false);
    World world;
    const Entity entity = world.spawn(Number{1});
    Schedule schedule;
    for (const bool kills : {death_first, !death_first}) {
        schedule.add(kills ? "kill" : "insert", [kills](Entity e, Commands& commands) {
            kills ? commands.despawn(e) : commands.insert(e, Name{"a name that is too long to be stored inline"});
        });
    }
    schedule.run(world);
    CHECK_FALSE(world.alive(entity));
    CHECK(world.count<Name>() == 0);
    CHECK(world.skipped_commands() == (death_first ? 1 : 0));
    world.validate();
}

TEST_CASE("a placeholder may pass to a later system of the same batch") {
    World world;
    world.insert_resource(Link{});
    Schedule schedule;
    schedule.add("spawn", [](Commands& commands, ResMut<Link> link) { link->to = commands.spawn(Number{4}); });
    schedule.add("mark", [](Commands& commands, Res<Link> link) { commands.insert(link->to, Marked{}); });
    schedule.run(world);
    CHECK(world.count<Number, Marked>() == 1);
}

TEST_CASE("a condition is read at its system's turn, and a period counts steps") {
    World world;
    world.insert_resource(Total{0});
    std::vector<std::uint64_t> conditional;
    std::vector<std::uint64_t> periodic;
    Schedule schedule;
    schedule.add("count", [](ResMut<Total> total) { ++total->value; });
    schedule.add("conditional", [&](Res<Total> total) { conditional.push_back(total->value); })
        .run_if([](Res<Total> total) { return total->value % 2 == 0; })
        .run_if([](const World& current) { return current.resource<Total>().value > 2; });
    schedule.add("periodic", [&](Res<Total> total) { periodic.push_back(total->value); }).every(3);
    for (int step = 0; step < 7; ++step) {
        schedule.run(world);
    }
    CHECK(conditional == std::vector<std::uint64_t>{4, 6});
    CHECK(periodic == std::vector<std::uint64_t>{1, 4, 7});
}

TEST_CASE("a schedule follows its world through new archetypes, trims, moves and new systems") {
    World world;
    Schedule schedule;
    schedule.add("add", [](Number& number) { ++number.value; });
    schedule.run(world);
    const Entity early = world.spawn(Number{0}, Marked{});
    schedule.run(world);
    const Entity late = world.spawn(Number{0});
    world.despawn(early);
    world.trim();
    schedule.run(world);
    World moved = std::move(world);
    schedule.add("double", [](World& current) { current.each([](Number& number) { number.value *= 2; }); });
    schedule.run(moved);
    CHECK(moved.get<Number>(late).value == 4);
}
