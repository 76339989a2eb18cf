#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/steps.hpp"

#include <shoal/scheduler.hpp>

#include <numeric>

using namespace shoal;
using namespace test;

namespace {

void append_messages(Name& name, Inbox<std::string> inbox) {
    for (const std::string& message : inbox) {
        name.text += message;
    }
}

/// Sends "0", then "1" and so on.
void add_counter(Schedule& schedule, Entity recipient) {
    schedule.add("send", [recipient](Outbox<std::string> outbox, SystemState<int> next) {
        outbox.send(recipient, std::to_string((*next)++));
    });
}

} // namespace

TEST_CASE("each reader gets once what was sent since it last ran") {
    World world;
    const Entity entity = world.spawn(Name{}, Number{0}, Total{0});
    Schedule schedule;
    schedule.add("reads before", [](Number& count, Inbox<std::string> inbox) {
        count.value += static_cast<std::uint32_t>(inbox.size());
    });
    add_counter(schedule, entity);
    schedule.add("reads seldom", append_messages).every(3);
    schedule.add("reads after", [](Total& count, Inbox<std::string> inbox) { count.value += inbox.size(); });
    run(schedule, world, 6);
    CHECK(world.get<Number>(entity).value == 5);
    CHECK(world.get<Total>(entity).value == 6);
    CHECK(world.get<Name>(entity).text == "0123");

    World copy = world;
    run(schedule, copy, 1);
    CHECK(copy.get<Name>(entity).text == "0123456");
    CHECK(world.get<Name>(entity).text == "0123");
}

TEST_CASE("a sender that passes over a block repeats nothing, and overwrites nothing that is still unread") {
    World world;
    const Entity counter = world.spawn(Total{0});
    std::vector<Entity> senders(1000);
    world.spawn_many(senders.size(), numbered, senders);
    Schedule schedule;
    schedule.add("send", [counter](const Number& number, Changed<Number>, Outbox<std::uint32_t> outbox) {
        outbox.send(counter, number.value);
    });
    const auto add_up = [](Total& total, Inbox<std::uint32_t> inbox) {
        total.value = std::accumulate(inbox.begin(), inbox.end(), total.value);
    };
    world.enable_change_detection<Number>();
    schedule.add("add up", add_up).every(GENERATE(1U, 3U));
    schedule.run(world);
    std::uint64_t expected = 999 * 1000 / 2;
    for (std::uint32_t step = 1; step <= 9; ++step) {
        world.insert(senders[std::size_t{step} * 300 % senders.size()], Number{step});
        expected += step;
        schedule.run(world);
    }
    CHECK(world.get<Total>(counter).value == expected);
}

TEST_CASE("a message for a dead entity is dropped, even if its slot is taken again") {
    World world;
    const Entity dead = world.spawn(Name{});
    Schedule schedule;
    schedule.add("read", append_messages);
    add_counter(schedule, dead);
    schedule.run(world);
    world.despawn(dead);
    const Entity successor = world.spawn(Name{});
    run(schedule, world, 2);
    CHECK(successor.index == dead.index);
    CHECK(world.get<Name>(successor).text.empty());
}

TEST_CASE("messages cross schedules, wait for their first reader, and are dropped once the last is detached") {
    World world;
    const Entity entity = world.spawn(Name{});
    Schedule sender("sender");
    add_counter(sender, entity);
    Schedule reader("reader");
    reader.add("read", append_messages);

    run(sender, world, 2);
    reader.attach(world);
    run(sender, world, 2);
    reader.run(world);
    reader.detach(world);
    reload(world);
    run(sender, world, 2);
    reader.run(world);
    CHECK(world.get<Name>(entity).text == "0123");
}

TEST_CASE("messages to a resource's entity are an event queue in merge order") {
    struct Events {
        std::vector<std::uint32_t> seen;
    };
    World world;
    world.spawn_many(30'000, numbered);
    world.insert_resource(Events{});
    Schedule schedule(Settings{.threads = 7, .partitioner = Partitioner::simple});
    for (const std::uint32_t base : {0, 30'000}) {
        schedule.add(std::to_string(base),
                     [base](const Number& number, Res<Events> events, Outbox<std::unique_ptr<std::uint32_t>> outbox) {
                         outbox.send(events.entity(), std::make_unique<std::uint32_t>(base + number.value));
                     });
    }
    schedule.add("read", [](Events& events, Inbox<std::unique_ptr<std::uint32_t>> inbox) {
        for (const auto& message : inbox) {
            events.seen.push_back(*message);
        }
    });
    schedule.run(world);
    std::vector<std::uint32_t> expected(60'000);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK((world.resource<Events>().seen == expected));
}

TEST_CASE("two live systems can't claim one state, but a new schedule carries on from a dead one") {
    World world;
    const Entity entity = world.spawn(Name{});
    const auto make = [&](const std::string& name) {
        Schedule schedule(name);
        add_counter(schedule, entity);
        return schedule;
    };
    Schedule reader("reader");
    reader.add("read", append_messages);
    reader.attach(world);

    Schedule second = make("main");
    {
        Schedule first = make("main");
        run(first, world, 2);
        CHECK_REFUSED(second.run(world), "\"send\"", "\"main\"", "give each schedule its own name");
    }
    second.run(world);
    make("other").run(world);
    reader.run(world);
    CHECK(world.get<Name>(entity).text == "0120");
}
