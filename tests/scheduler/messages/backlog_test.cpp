// Messages and removals whose readers come late, or never.

#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/steps.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

constexpr std::size_t population = 1000;

struct Gate {
    bool is_open;
};
struct Score {
    int goals;
};
struct Goal {};

/// Counts its copies, and so the memory that messages hold.
struct Counted {
    std::shared_ptr<int> token;
    std::vector<std::string> ballast{std::string(1000, 'x')};
};

World gated_world() {
    World world;
    world.spawn_many(population, numbered);
    world.insert_resource(Gate{false});
    world.insert_resource(Total{0});
    return world;
}

constexpr auto is_open = [](Res<Gate> gate) { return gate->is_open; };
constexpr auto send_to_self = [](Entity self, const Number& number, Outbox<Number> out) { out.send(self, number); };
constexpr auto count_messages = [](Inbox<Number> in, ResMut<Total> total) { total->value += in.size(); };
constexpr auto count_removals = [](Removals<Number> lost, ResMut<Total> total) { total->value += lost.size(); };
constexpr auto replace_all = [](Entity self, const Number& number, Commands& commands) {
    commands.despawn(self);
    commands.spawn(number);
};

std::size_t log_capacity(const World& world) {
    const detail::Storage& storage = detail::storage_of(world);
    return storage.removal_logs[storage.types.find(detail::type_info_of<Number>)].capacity();
}

} // namespace

TEST_CASE("by default, messages that nobody reads stop growing") {
    const int way = GENERATE(range(0, 3));
    World world = gated_world();
    const auto token = std::make_shared<int>();
    Schedule sender("sender");
    sender.add("send", [&token](Entity self, With<Number>, Outbox<Counted> out) { out.send(self, {token}); });
    const auto read = [](Inbox<Counted>) {};
    if (way == 0) {
        sender.add("read", read).run_if(is_open);
    } else if (way == 1) {
        Schedule gone;
        gone.add("read", read);
        gone.attach(world);
    }
    long most = 0;
    for (int step = 0; step < 100; ++step) {
        sender.run(world);
        most = std::max(most, token.use_count());
    }
    CHECK(most * 1000 <= 64 << 20);
    CHECK(token.use_count() == 1);
}

TEST_CASE("by default, removals that nobody takes stop growing, and the systems still get theirs") {
    World world = gated_world();
    world.spawn_many(99 * population, numbered);
    world.enable_change_detection<Number>(Detect::all);
    Schedule schedule;
    schedule.add("replace", replace_all);
    schedule.add("count", count_removals).after("replace");
    run(schedule, world, 45);
    CHECK(log_capacity(world) == 0);
    CHECK(world.resource<Total>().value == 4'500'000);
    CHECK_REFUSED(world.take_removals<Number>(), "take_removals has missed 4500000 removals of test::Number",
                  "set_backlog_limit");
    schedule.run(world);
    CHECK(world.take_removals<Number>().size() == 100'000);
}

TEST_CASE("a reader that comes back gets all that it has not read, or an error that counts it") {
    const bool is_of_messages = GENERATE(true, false);
    const int steps = GENERATE(7, 30);
    const int restored = GENERATE(range(0, 3));
    CAPTURE(is_of_messages, steps, restored);
    World world = gated_world();
    world.set_backlog_limit(0);
    Schedule schedule;
    (is_of_messages ? schedule.add("read", count_messages) : schedule.add("read", count_removals)).run_if(is_open);
    is_of_messages ? schedule.add("cause", send_to_self) : schedule.add("cause", replace_all);
    run(schedule, world, steps / 2);
    if (restored != 0) {
        restored == 1 ? reload(world) : static_cast<void>(world = World(world));
    }
    run(schedule, world, steps - (steps / 2));

    world.insert_resource(Gate{true});
    if (steps == 30) {
        CHECK_REFUSED(schedule.run(world), "\"read\" has missed 30000", "test::Number");
    }
    run(schedule, world, 2);
    CHECK(world.resource<Total>().value == population * (steps == 30 ? 1 : steps + 1));
}

TEST_CASE("a reader that keeps to its turns misses nothing, however seldom they come and however much there is") {
    World world = gated_world();
    world.set_backlog_limit(0);
    Schedule schedule;
    SECTION("messages") {
        schedule.add("read", count_messages).every(50);
        for (int sender = 0; sender < 20; ++sender) {
            schedule.add("send " + std::to_string(sender), send_to_self);
        }
        run(schedule, world, 101);
        CHECK(world.resource<Total>().value == population * 20 * 100);
    }
    SECTION("removals") {
        schedule.add("read", count_removals).every(50);
        schedule.add("replace", replace_all);
        run(schedule, world, 101);
        CHECK(world.resource<Total>().value == population * 100);
    }
}

TEST_CASE("messages wait for their first reader") {
    World world = gated_world();
    Schedule sender("sender");
    sender.add("send", send_to_self);
    Schedule readers("readers");
    readers.add("one", count_messages);
    readers.add("another", count_messages);
    for (int frame = 0; frame < 2; ++frame) {
        run(sender, world, 3);
        readers.run(world);
    }
    CHECK(world.resource<Total>().value == population * 2 * 6);
}

TEST_CASE("a step that fails leaves the messages of earlier steps unread") {
    World world = gated_world();
    Schedule schedule;
    schedule.add("read", count_messages);
    schedule.add("send", send_to_self);
    schedule.add("fail", [](Res<Total>) { throw std::runtime_error("failed"); }).run_if(is_open);
    schedule.run(world);
    world.insert_resource(Gate{true});
    CHECK_THROWS(schedule.run(world));
    world.insert_resource(Gate{false});
    world.insert_resource(Total{0});
    schedule.run(world);
    CHECK(world.resource<Total>().value == population);
}

TEST_CASE("messages for a resource arrive, or are refused if no reader visits it") {
    World world = gated_world();
    world.insert_resource(Score{0});
    Schedule schedule;
    schedule.add("shoot", [](Res<Score> score, Outbox<Goal> goals) { goals.send(score.entity(), {}); });
    schedule.add("by resource",
                 [](ResMut<Score> score, Inbox<Goal> goals) { score->goals += static_cast<int>(goals.size()); });
    CHECK_REFUSED(schedule.run(world), "Goal was sent to the resource", "\"by resource\"", "Score&");

    schedule.add("by row", [](Score& score, Inbox<Goal> goals) { score.goals += static_cast<int>(goals.size()); });
    run(schedule, world, 2);
    CHECK(world.resource<Score>().goals == 2);
}
