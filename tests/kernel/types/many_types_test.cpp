// Worlds with thousands of run-time types.

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>

namespace many_types {
namespace {

using namespace shoal;

enum class Use : std::uint8_t { component, sparse, relation };

ComponentType numbered_type(std::size_t number, bool is_sparse = false) {
    return ComponentType({.name = "Type" + std::to_string(number),
                          .size = 8,
                          .alignment = 8,
                          .fields = {{"number", FieldType::u64, 0}},
                          .sparse = is_sparse});
}

UntypedValue numbered_value(std::size_t number, bool is_sparse = false) {
    UntypedValue value(numbered_type(number, is_sparse));
    value.set_field("number", std::uint64_t{number});
    return value;
}

/// Returns the entity that has it.
Entity add(World& world, const UntypedValue& value, Use use) {
    const Untyped untyped(world);
    untyped.enable_change_detection(value.type());
    const Entity entity = world.spawn();
    use == Use::relation ? untyped.relate(entity, entity, value) : untyped.insert(entity, value);
    return entity;
}

/// What it takes to give each type to one entity, copy that world, reload the copy and read all back.
double bytes_per_type(std::size_t count, Use use) {
    const std::size_t before = test::allocated_bytes();
    World world;
    std::vector<Entity> holders(count);
    for (std::size_t i = 0; i < count; ++i) {
        holders[i] = add(world, numbered_value(i, use == Use::sparse), use);
    }
    World copy = world;
    test::reload(copy);
    const UntypedReader reader(copy);
    for (std::size_t i = 0; i < count; ++i) {
        const ComponentType type = reader.find_type("Type" + std::to_string(i)).value_or(numbered_type(count));
        const UntypedValue value =
            use == Use::relation ? reader.payload(holders[i], holders[i], type) : reader.get(holders[i], type);
        REQUIRE(std::get<std::uint64_t>(value.field("number")) == i);
    }
    return static_cast<double>(test::allocated_bytes() - before) / static_cast<double>(count);
}

} // namespace

TEST_CASE("the memory for each run-time type doesn't grow with their number") {
    const Use use = GENERATE(Use::component, Use::sparse, Use::relation);
    CAPTURE(use);
    CHECK(bytes_per_type(2400, use) < 1.25 * bytes_per_type(600, use));
}

TEST_CASE("C++ types that a world meets after many others work like any") {
    World world;
    const Untyped untyped(world);
    const Entity early = world.spawn(test::Number{1});
    for (std::size_t i = 0; i < 400; ++i) {
        untyped.insert(early, numbered_value(i));
    }
    world.enable_change_detection<test::Total>();
    std::vector<Entity> late(600);
    for (std::uint32_t i = 0; i < late.size(); ++i) {
        late[i] = world.spawn(test::Total{i}, test::Marked{}, test::Number{i}, test::Position{1, 2, 3});
    }
    const ChangeTick tick = world.advance_tick();
    world.insert(early, test::Total{7});
    world.remove<test::Position>(late[300]);
    untyped.remove(early, numbered_type(299));
    world.validate();
    CHECK(world.get<test::Total>(late[599]).value == 599);
    CHECK(world.get<test::Position>(late[599]) == test::Position{1, 2, 3});
    CHECK(world.count<test::Position>() == 599);
    CHECK_FALSE(untyped.has(early, numbered_type(299)));
    CHECK(untyped.get(early, numbered_type(300)) == numbered_value(300));
    std::vector<Entity> changed;
    world.each_since(tick, [&](Entity entity, Changed<test::Total>) { changed.push_back(entity); });
    CHECK(changed == std::vector{early});
}

} // namespace many_types
