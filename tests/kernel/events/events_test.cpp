#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

using Lines = std::vector<std::string>;

struct Alarm {
    int level;
};

struct NeverSeen {
    int value;
};

/// Counts the deaths of the one value that was constructed, however often it moves.
struct Mortal {
    std::shared_ptr<int> life;

    explicit Mortal(int& deaths) : life(&deaths, [](int* count) { ++*count; }) {}
};

void log_names(World& world, Lines& log) {
    world.set_hook([&log](OnAdd<Name> event) { log.push_back("+" + event.value.text); });
    world.set_hook([&log](OnReplace<Name> event) { log.push_back(event.old_value.text + ">" + event.value.text); });
    world.set_hook([&log](OnRemove<Name> event) { log.push_back("-" + event.value.text); });
}

} // namespace

TEST_CASE("hooks see every value, whether the calls are direct or queued") {
    const auto story = [](auto& target) {
        const Entity first = target.spawn(Name{"a"});
        const Entity second = target.spawn();
        target.insert(second, Name{"b"});
        target.insert(first, Name{"c"});
        target.template remove<Name>(second);
        target.insert(second, Name{"d"});
        target.despawn(first);
    };
    Lines log;
    World world;
    log_names(world, log);
    GENERATE(false, true) ? world.each([&](Commands& commands) { story(commands); }) : story(world);
    CHECK(log == Lines{"+a", "+b", "a>c", "-b", "+d", "-c"});
    CHECK_REFUSED(world.set_hook([](OnAdd<Name>) {}), "Name", "add an observer");
}

TEST_CASE("the hook runs first, then the observers of all entities, then the entity's own") {
    Lines log;
    World world;
    const Entity watched = world.spawn();
    const auto says = [&log](const char* name) {
        return [&log, name](OnEmit<Alarm> event) { log.push_back(name + std::to_string(event.value.level)); };
    };
    const ObserverId own = world.observe(watched, says("own"));
    const ObserverId first = world.observe(says("first"));
    world.observe(says("second"));
    world.set_hook(says("hook"));

    world.emit(watched, Alarm{1});
    CHECK(std::exchange(log, {}) == Lines{"hook1", "first1", "second1", "own1"});
    CHECK(world.stop_observing(first));
    CHECK_FALSE(world.stop_observing(first));
    world.each([](Commands& commands) { commands.emit(Entity{}, Alarm{2}); });
    CHECK(std::exchange(log, {}) == Lines{"hook2", "second2"});

    world.despawn(watched);
    CHECK_FALSE(world.stop_observing(own));
    world.emit(world.spawn(), Alarm{3}); // In the same slot.
    CHECK(log == Lines{"hook3", "second3"});
    CHECK_REFUSED(world.emit(watched, Alarm{}), "not alive");
    CHECK_REFUSED(world.observe(watched, says("late")), "not alive");
}

TEST_CASE("an observer may stop itself") {
    World world;
    int calls = 0;
    ObserverId once{};
    once = world.observe([&](OnAdd<Number> event) { calls += event.world.stop_observing(once) ? 1 : 100; });
    world.spawn_many(3, numbered);
    CHECK(calls == 1);
}

TEST_CASE("what a hook queues is the next batch, and it can't change the structure directly") {
    Lines log;
    World world;
    log_names(world, log);
    world.observe([](OnAdd<Name> event) {
        CHECK_REFUSED(event.world.spawn(), "hook", "Commands");
        if (event.value.text.size() < 2) {
            event.commands.spawn(Name{event.value.text + "'"});
        }
    });
    world.each([](Commands& commands) { commands.spawn(Name{"a"}), commands.spawn(Name{"b"}); });
    CHECK(log == Lines{"+a", "+b", "+a'", "+b'"});
}

TEST_CASE("a chain of hooks uses no stack") {
    World world;
    world.set_hook([](OnAdd<Number> event) {
        if (event.value.value < 50'000) {
            event.commands.spawn(Number{event.value.value + 1});
        }
    });
    world.spawn(Number{1});
    CHECK(world.count<Number>() == 50'000);
}

TEST_CASE("a removal hook may use a new type, despawn its owner, or spawn as the world ends") {
    int deaths = 0;
    int hooks = 0;
    {
        World world;
        world.set_hook([&](OnRemove<Mortal> event) {
            ++hooks;
            CHECK(event.value.life != nullptr);
            CHECK_FALSE(event.world.has<NeverSeen>(event.entity));
            event.commands.spawn(NeverSeen{1});
            event.commands.despawn(event.entity);
        });
        const Entities all = spawn_all(world, 4, [&](std::size_t) { return std::tuple{Mortal(deaths), Name{"x"}}; });
        world.remove<Mortal>(all[0]);
        CHECK_FALSE(world.alive(all[0]));
        world.despawn(all[1]);
        CHECK(world.skipped_commands() == 1);
        CHECK(world.count<NeverSeen>() == 2);
        CHECK(deaths == 2);
        world.validate();
    }
    CHECK(hooks == 4);
    CHECK(deaths == 4);
}

TEST_CASE("a hook that throws keeps no other from running") {
    Lines log;
    World world;
    world.set_warning_handler([&](std::string_view text) { log.emplace_back(text.substr(text.rfind(' ') + 1)); });
    world.set_hook([](OnRemove<Name> event) { throw Error("not " + event.value.text); });
    world.observe([&](OnRemove<Name> event) { log.push_back("-" + event.value.text); });
    world.spawn(Name{"a"});
    world.spawn(Name{"b"});
    CHECK_REFUSED(world.clear(), "not a");
    CHECK(world.count() == 0);
    world.spawn(Name{"c"});
    world = World();
    CHECK(log == Lines{"-a", "-b", "c"});
}

TEST_CASE("hooks run in command order on any number of threads") {
    std::vector<std::uint32_t> order;
    World world;
    world.set_hook([&](OnAdd<Mood> event) { order.push_back(event.value.value); });
    world.spawn_many(20'000, numbered);
    Schedule schedule(Settings{.threads = 7, .partitioner = Partitioner::simple});
    schedule.add("set",
                 [](Entity entity, const Number& n, Commands& commands) { commands.insert(entity, Mood{n.value}); });
    schedule.run(world);
    CHECK(order.size() == 20'000);
    CHECK(std::ranges::is_sorted(order));
}

TEST_CASE("a hook keeps a lookup table of an immutable component exact") {
    std::map<std::uint32_t, Entity> by_serial;
    World world;
    world.set_hook([&](OnAdd<Serial> event) { by_serial[event.value.value] = event.entity; });
    world.set_hook([&](OnRemove<Serial> event) { by_serial.erase(event.value.value); });
    world.set_hook([&](OnReplace<Serial> event) {
        by_serial.erase(event.old_value.value);
        by_serial[event.value.value] = event.entity;
    });
    const Entity kept = world.spawn(Serial{1});
    world.despawn(world.spawn(Serial{2}));
    world.insert(kept, Serial{3});
    const ComponentType type = ComponentType::of<Serial>();
    CHECK_REFUSED(Untyped(world).modify(kept, type, [](Mut<UntypedValue>) {}), "Serial", "immutable");
    CHECK_REFUSED(Untyped(world).each({.writes = {type}}, [](const UntypedRows&) {}), "Serial", "immutable");
    CHECK(by_serial == std::map<std::uint32_t, Entity>{{3, kept}});
}

TEST_CASE("a direct change calls its listeners in place, with no allocation") {
    World world;
    const Entity anchor = world.spawn(Position{});
    std::uint32_t heard = 0;
    world.set_hook([&](OnAdd<Number> event) { heard += event.value.value; });
    world.set_hook([&](OnReplace<Number> event) { heard += event.old_value.value; });
    world.observe([&](OnRemove<Number> event) { heard += event.value.value; });
    world.observe([&](OnRelate<Marked>) { heard += 1000; });
    world.observe(anchor, [&](OnEmit<Number> event) { heard += event.value.value; });
    const auto change = [&] {
        const Entity entity = world.spawn(Position{}, Number{1});
        world.insert(entity, Number{10});
        world.remove<Number>(entity);
        world.insert(entity, Number{100});
        world.relate<Marked>(entity, anchor);
        world.unrelate<Marked>(entity, anchor);
        world.despawn(entity);
        world.emit(anchor, Number{10'000});
    };
    change();
    const std::size_t before = allocations();
    change();
    const std::size_t after = allocations();
    CHECK(after == before);
    CHECK(heard == 2 * 11'212);
}
