// All that works for a component, on a resource.

#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/flags.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

TEST_CASE("a query over a resource's type sees it, and the marker hides it") {
    World world;
    world.insert_resource(Number{1});
    const Entity holder = world.resource_entity<Number>();
    const Entity plain = world.spawn(Number{2});
    CHECK(visited<const Number&>(world) == Entities{holder, plain});
    CHECK(visited<const Number&, Without<IsResource>>(world) == Entities{plain});
    CHECK(visited<With<IsResource>>(world) == Entities{holder});
    CHECK(visited<>(world) == Entities{plain});

    world.each([](Number& number) { number.value *= 10; });
    CHECK(world.resource<Number>().value == 10);
    CHECK_REFUSED(Untyped(world).remove(holder, ComponentType::of<IsResource>()), "only the world");
    CHECK_REFUSED(Untyped(world).insert(plain, Untyped(world).get(holder, ComponentType::of<IsResource>())),
                  "only the world");
}

TEST_CASE("despawning a resource removes it, clearing spares it, and no lookup goes stale") {
    World world;
    Total read{};
    Schedule schedule;
    schedule.add("read", [&](Res<Total> total) { read = *total; });
    world.insert_resource(Total{1});
    world.spawn(Total{5});
    world.clear();
    schedule.run(world);
    CHECK(read.value == 1);
    CHECK(world.count<Total>() == 1);

    const Entity old_holder = world.resource_entity<Total>();
    world.despawn(old_holder);
    CHECK(world.spawn(Total{6}).index == old_holder.index);
    CHECK_FALSE(world.has_resource<Total>());
    CHECK_REFUSED(world.resource<Total>(), "no resource", "Total");
    CHECK_REFUSED(schedule.run(world), "no resource", "\"read\"");

    world.insert_resource(Total{2});
    world.insert(world.resource_entity<Total>(), Marked{}, Name{"its row moves"});
    schedule.run(world);
    CHECK(read.value == 2);
    CHECK(world.resource<Total>().value == 2);
    world.validate();
}

TEST_CASE("among 10,000 archetypes, hundreds of systems reach a resource without testing one") {
    World world;
    world.insert_resource(Total{3});
    world.spawn_many(10'000, numbered);
    spread_over_archetypes(world, 14);
    std::uint64_t sum = 0;
    Schedule schedule(Settings{.threads = 1});
    for (int system = 0; system < 300; ++system) {
        schedule.add(std::to_string(system), [&](Res<Total> total) { sum += total->value; });
    }
    schedule.run(world);
    CHECK(sum == 900);
    CHECK(detail::storage_of(world).archetypes.in_storage_order().size() >= 10'000);
    CHECK(detail::storage_of(world).resources.addresses().find(&detail::type_info_of<Total>) ==
          &world.resource<Total>());
}

TEST_CASE("ResMut and a system over rows of its type never run at once") {
    World world;
    world.insert_resource(Number{1});
    world.spawn_many(5000, numbered);
    Schedule schedule(Settings{.threads = 7});
    schedule.add("rows", [](Number& number) { number.value = (number.value * 3) + 1; });
    schedule.add("resource", [](ResMut<Number> number, With<IsResource>) { number->value *= 5; });
    std::uint32_t expected = 1;
    for (int step = 0; step < 200; ++step) {
        schedule.run(world);
        expected = ((expected * 3) + 1) * 5;
    }
    CHECK(world.resource<Number>().value == expected);
    CHECK(schedule.groups().size() == 2);
    CHECK_REFUSED(schedule.add("both", [](const Number&, ResMut<Number>) {}), "Number", "alias");
}

TEST_CASE("a resource has ticks and a log of removals") {
    World world;
    std::string log;
    int step = 0;
    Schedule schedule;
    schedule.add("some", [&](Mut<Res<Number>> number) { number.set_if_different({step < 2 ? 1U : 2U}); });
    schedule.add("always", [](ResMut<Number>) {}).run_if([&] { return step == 4; });
    schedule.add("read",
                 [&](TicksOf<Res<Number>> ticks) { log += ticks.is_added() ? 'a' : ".c"[ticks.is_changed() ? 1 : 0]; });
    schedule.add("react", [&] { log += '!'; }).after("read").run_if([](TicksOf<Res<Number>> ticks) {
        return ticks.is_changed();
    });
    world.enable_change_detection<Number>(Detect::all);
    world.insert_resource(Number{1});
    for (; step < 7; ++step) {
        step == 6 ? world.insert_resource(Number{2}) : void();
        schedule.run(world);
    }
    CHECK(log == "a!.c!.c!.c!");

    const Entity holder = world.resource_entity<Number>();
    CHECK(visited<Changed<Number>>(world) == Entities{holder});
    world.remove_resource<Number>();
    CHECK(world.take_removals<Number>() == Entities{holder});
    world.each_since({}, [](std::optional<TicksOf<Res<Number>>> ticks) { CHECK_FALSE(ticks); });
}

TEST_CASE("a resource has hooks and observers, and can be immutable") {
    std::vector<std::uint32_t> seen;
    World world;
    world.set_hook([&](OnAdd<Serial> event) { seen.push_back(event.world.resource<Serial>().value); });
    world.set_hook([&](OnRemove<Serial> event) { seen.push_back(100 + event.value.value); });
    world.insert_resource(Serial{1});
    const Entity holder = world.resource_entity<Serial>();
    world.observe(holder,
                  [&](OnReplace<Serial> event) { seen.push_back((10 * event.old_value.value) + event.value.value); });
    world.insert_resource(Serial{2});
    world.each([](Commands& commands) { commands.insert_resource(Serial{3}); });
    CHECK_REFUSED(Untyped(world).modify(holder, ComponentType::of<Serial>(), [](Mut<UntypedValue>) {}), "immutable");
    world.remove_resource<Serial>();
    CHECK(seen == std::vector<std::uint32_t>{1, 12, 23, 103});
}

TEST_CASE("a resource can be either end of a link") {
    World world;
    world.insert_resource(Total{1});
    world.insert_resource(Name{"owned"});
    const Entity child = world.spawn();
    world.relate<ChildOf>(child, world.resource_entity<Total>());
    world.relate<ChildOf>(world.resource_entity<Name>(), child);
    CHECK(world.sources<ChildOf>(world.resource_entity<Total>()) == Entities{child});
    world.remove_resource<Total>();
    CHECK_FALSE(world.alive(child));
    CHECK_FALSE(world.has_resource<Name>());
    world.validate();
}

TEST_CASE("a resource can be sparse, switched off, or reached by id") {
    World world;
    const Entity plain = world.spawn(Mood{1});
    world.insert_resource(Mood{2});
    world.despawn(plain); // The resource's value moves into the gap.
    world.insert(world.resource_entity<Mood>(), SwitchedOff{});
    CHECK(world.count<Mood>() == 0);
    CHECK(world.resource<Mood>().value == 2);

    const Untyped by_id(world);
    const ComponentType type = ComponentType::of<Mood>();
    CHECK(by_id.resources() == std::vector{type});
    by_id.modify(by_id.resource_entity(type), type,
                 [](Mut<UntypedValue> value) { value.write().set_field("value", 3); });
    CHECK(world.resource<Mood>().value == 3);
    by_id.remove_resource(type);
    CHECK(by_id.entities().empty());
}

TEST_CASE("rows that leave resources out may read the resource of their own type, which may be optional") {
    World world;
    const Entity gust = world.spawn(Number{5});
    const auto add_wind = [](Number& own, std::optional<Res<Number>> wind, Without<IsResource>) {
        own.value += wind ? (*wind)->value : 100;
    };
    world.each(add_wind);
    world.insert_resource(Number{2});
    world.each(add_wind);
    CHECK(world.get<Number>(gust).value == 107);
    CHECK(world.resource<Number>().value == 2);
    CHECK_REFUSED(world.each([](Number&, Res<Number>) {}), "Without<IsResource>");
    CHECK_REFUSED(world.each([](Number&, Lookup<const Number>, Without<IsResource>) {}), "alias");
}
