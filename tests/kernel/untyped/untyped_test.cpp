#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

ComponentLayout fuel_layout() {
    return {.name = "Fuel",
            .size = 8,
            .alignment = 4,
            .fields = {{"litres", FieldType::f32, 0}, {"grade", FieldType::u8, 4}}};
}

/// What a serialiser does, knowing no type: entities come in order of index, so that both worlds give the same ones.
World copy_by_id(const World& original) {
    const UntypedReader from(original);
    World copy;
    const Untyped to(copy);
    Entities entities = from.entities();
    std::ranges::sort(entities);
    const std::vector<ComponentType> resources = from.resources();
    for (const Entity entity : entities) {
        const auto held =
            std::ranges::find(resources, entity, [&](const auto& type) { return from.resource_entity(type); });
        held != resources.end() ? to.insert_resource(from.get(entity, *held)) : void(copy.spawn());
    }
    for (const Entity entity : entities) {
        for (const ComponentType& type : from.components_of(entity)) {
            if (type != ComponentType::of<IsResource>()) {
                const UntypedValue value = from.get(entity, type);
                to.insert(entity, type.is_bytes() ? UntypedValue(type, value.bytes()) : value);
            }
        }
        for (const ComponentType& relation : from.relations_of(entity)) {
            to.declare_relation(relation, from.rules_of(relation));
            for (const Entity target : from.targets(entity, relation)) {
                to.relate(entity, target, from.payload(entity, target, relation));
            }
        }
    }
    return copy;
}

} // namespace

TEST_CASE("access by id is enough to copy a world") {
    const ComponentType fuel(fuel_layout());
    World world;
    const Entity ship = world.spawn(Position{1, 2, 3}, Name{"Argo"}, Marked{}, Note{"sparse"});
    world.insert_resource(Total{7});
    Untyped(world).insert_resource(UntypedValue(fuel).set_field("grade", 2));
    Untyped(world).insert(ship, UntypedValue(fuel).set_field("litres", 1.5));
    world.relate<ChildOf>(world.spawn(SwitchedOff{}), ship);
    world.relate(ship, world.resource_entity<Total>(), Number{4});

    CHECK(copy_by_id(world).hash() == world.hash());
    CHECK(Untyped(world).components_of(ship).size() == 5);
    CHECK(Untyped(world).find_type("test::Name") == ComponentType::of<Name>());
    CHECK(Untyped(world).find_type("Fuel").value_or(ComponentType::of<Name>()).layout() == fuel_layout());
    CHECK(ComponentType::of<Link>().layout().fields ==
          std::vector<FieldLayout>{{"to", FieldType::entity, 0}, {"weight", FieldType::u8, 8}});
}

TEST_CASE("a field takes only a value that it can hold") {
    UntypedValue fuel{ComponentType(fuel_layout())};
    CHECK(fuel.set_field("grade", 255.0).field("grade") == FieldValue(std::uint64_t{255}));
    CHECK_REFUSED(fuel.set_field("grade", 256), "grade", "can't hold");
    CHECK_REFUSED(fuel.set_field("grade", -1), "can't hold");
    CHECK_REFUSED(fuel.set_field("grade", 0.5), "can't hold");
    CHECK_REFUSED(fuel.set_field("litres", 1e300), "can't hold");
    CHECK_REFUSED(fuel.set_field("litres", Entity{}), "can't hold");
    CHECK_REFUSED(fuel.field("liters"), "liters", "litres, grade");
    CHECK_REFUSED(fuel.as<Total>(), "Fuel", "Total");
    CHECK_REFUSED(UntypedValue(fuel.type(), fuel.bytes().first(7)), "8 bytes", "7");
    CHECK_REFUSED(UntypedValue(ComponentType::of<Name>()), "more than its bytes");
}

TEST_CASE("assigning a value that can't be copied throws, from inside an aggregate too") {
    const UntypedValue fuel{ComponentType(fuel_layout())};
    const std::array only{UntypedValue::of(std::make_unique<int>(1))};
    std::array copies{fuel};
    CHECK_REFUSED(copies = only, "can't be copied");
    CHECK(copies[0] == fuel);
}

TEST_CASE("a layout that can't be stored is refused") {
    const auto with = [](const std::function<void(ComponentLayout&)>& change) {
        ComponentLayout layout = fuel_layout();
        change(layout);
        return ComponentType(layout);
    };
    CHECK_REFUSED(with([](ComponentLayout& l) { l.name.clear(); }), "empty name");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.alignment = 3; }), "Fuel", "power of two");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.size = 6; }), "multiple of its alignment");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.size = 16; }), "no field for bytes 5 to 15");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.fields[1].offset = SIZE_MAX; }), "grade", "past its size");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.fields[1].offset = 3; }), "overlaps");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.fields[0].offset = 1; }), "misaligned");
    CHECK_REFUSED(with([](ComponentLayout& l) { l.fields[1].name = "litres"; }), "repeated");

    World world;
    const Entity entity = world.spawn();
    Untyped(world).insert(entity, UntypedValue(ComponentType(fuel_layout())));
    CHECK(Untyped(world).has(entity, ComponentType(fuel_layout())));
    CHECK_REFUSED(Untyped(world).has(entity, with([](ComponentLayout& l) { l.sparse = true; })), "disagree", "Fuel");
}

TEST_CASE("a run-time type without fields is stored whole, at its alignment") {
    const ComponentType blob({.name = "Blob", .size = 256, .alignment = 256});
    World world;
    for (const Entity entity : spawn_all(world, 300, numbered)) {
        Untyped(world).insert(entity, UntypedValue(blob));
    }
    std::size_t bytes = 0;
    Untyped(world).each({.reads = {blob}}, [&](const UntypedRows& rows) {
        CHECK(reinterpret_cast<std::uintptr_t>(rows.read<std::byte>(blob).data()) % 256 == 0);
        bytes += rows.read<std::byte>(blob).size();
    });
    CHECK(bytes == std::size_t{300} * 256);
}

TEST_CASE("run-time systems mark, filter, fuse and queue as typed ones do") {
    ComponentLayout layout = fuel_layout();
    layout.sparse = GENERATE(false, true);
    const ComponentType fuel(layout);
    World world;
    Untyped(world).enable_change_detection(fuel);
    const Entities all = spawn_all(world, 600, numbered);
    for (const Entity entity : all) {
        Untyped(world).insert(entity, UntypedValue(fuel).set_field("litres", entity == all[400] ? 2 : 0));
    }
    Entities removed;
    Schedule schedule(Settings{.threads = 2});
    schedule.add("burn", {.writes_some = {fuel}}, [&](const UntypedRows& rows) {
        const std::span<float> litres = rows.write<float>(fuel, "litres");
        for (std::size_t row = 0; row < rows.size(); ++row) {
            if (litres[row] > 0) {
                litres[row] -= 1;
                rows.mark(fuel, row);
            }
        }
    });
    const ComponentType number = ComponentType::of<Number>();
    schedule.add("count", {.writes = {number}, .changed = {fuel}}, [&](const UntypedRows& rows) {
        std::ranges::for_each(rows.write<std::uint32_t>(number, "value"), [](std::uint32_t& value) { value += 1000; });
    });
    schedule.add("scrap", [&](Entity entity, const Number& n, Commands& commands) {
        n.value > 2000 ? commands.remove(entity, fuel) : void();
    });
    schedule.add("mourn", {.removals = {fuel}},
                 [&](const UntypedRows& rows) { std::ranges::copy(rows.removals(fuel), std::back_inserter(removed)); });
    for (int step = 0; step < 4; ++step) {
        schedule.run(world);
    }
    CHECK(world.get<Number>(all[399]).value == 1399);
    CHECK(world.get<Number>(all[400]).value == 2400);
    CHECK(removed == Entities{all[400]});
    CHECK(schedule.groups().front().size() == 3);
}

TEST_CASE("a run-time system can touch only what it declared") {
    World world;
    const Entity entity = world.spawn(Number{1});
    const ComponentType number = ComponentType::of<Number>();
    const auto reading = [&](const UntypedBody& body) { Untyped(world).each({.reads = {number}}, body); };
    CHECK_REFUSED(reading([&](const UntypedRows& rows) { rows.write<std::uint32_t>(number, "value")[0] = 2; }),
                  "`writes`");
    CHECK_REFUSED(reading([&](const UntypedRows& rows) { void(rows.read<float>(number, "value")); }), "as float");
    CHECK_REFUSED(reading([&](const UntypedRows& rows) { void(rows.get(entity, number)); }), "`reads_anywhere`");
    CHECK_REFUSED(reading([&](const UntypedRows& rows) { rows.commands().despawn(entity); }), "`commands`");
    CHECK_REFUSED(Schedule().add("both", {.writes = {number}, .reads_anywhere = {number}}, [](const UntypedRows&) {}),
                  "alias");
    CHECK(world.get<Number>(entity).value == 1);
}

TEST_CASE("a C++ type that is made again from its layout is refused, whichever comes first") {
    const ComponentType twin(ComponentType::of<Number>().layout());
    World world;
    const Entity entity = world.spawn();
    Untyped(world).add_type(ComponentType::of<Number>());
    CHECK(Untyped(world).find_type(twin.name()) == ComponentType::of<Number>());
    CHECK(Untyped(world).find_type("shoal::ChildOf") == ComponentType::of<ChildOf>());
    CHECK_REFUSED(Untyped(world).insert(entity, UntypedValue(twin)), "both named test::Number");
    World other;
    Untyped(other).add_type(twin);
    CHECK_REFUSED(other.spawn(Number{1}), "both named test::Number");
}

TEST_CASE("a change by id marks the value only if it is written") {
    World world;
    const Untyped untyped(world);
    const ComponentType fuel(fuel_layout());
    untyped.enable_change_detection(fuel);
    const Entity entity = world.spawn();
    untyped.insert(entity, UntypedValue(fuel));
    const ChangeTick since = world.advance_tick();
    untyped.modify(entity, fuel, [](Mut<UntypedValue> value) { value.set_if_different(*value); });
    CHECK_FALSE(untyped.ticks(entity, fuel, since).is_changed());
    untyped.modify(entity, fuel, [&](Mut<UntypedValue> value) { value.write() = UntypedValue(fuel); });
    CHECK(untyped.ticks(entity, fuel, since).is_changed());
}
