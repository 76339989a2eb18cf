#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/kernel/lookup.hpp>
#include <shoal/kernel/world.hpp>

#include <algorithm>
#include <cmath>
#include <list>
#include <random>

using namespace shoal;
using namespace test;

TEST_CASE("misuse of an entity names the entity and the component") {
    World world;
    const Entity entity = world.spawn(Number{1});
    CHECK_REFUSED(world.get<Position>(entity), "0v1", "has no test::Position");
    CHECK_REFUSED(world.modify<Name>(entity, [](Name&) {}), "has no test::Name");
    CHECK_REFUSED(world.despawn(Entity{}), "null", "not alive");

    world.despawn(entity);
    const Entity successor = world.spawn(Number{2});
    CHECK(successor.index == entity.index);
    CHECK_FALSE(world.alive(entity));
    CHECK_FALSE(world.has<Number>(entity));
    CHECK_REFUSED(world.get<Number>(entity), "0v1", "not alive", "test::Number");
    CHECK_REFUSED(world.insert(entity, Marked{}), "0v1", "not alive", "test::Marked");
    CHECK(world.get<Number>(successor).value == 2);

    std::vector<Entity> too_few;
    CHECK_REFUSED(world.spawn_many(2, numbered, too_few), "room for 0");
    CHECK_REFUSED(world.spawn_many(SIZE_MAX, numbered), "out of entity handles");
    CHECK(world.count() == 1);
}

TEST_CASE("the structure is frozen while user code runs") {
    World world;
    const Entity entity = world.spawn(Number{1});
    const std::uint64_t hash = world.hash();
    CHECK_REFUSED(world.each([&](Entity e) { world.despawn(e); }), "can't despawn", "Commands");
    CHECK_REFUSED(world.modify<Number>(entity, [&](Number&) { world.insert(entity, Marked{}); }), "can't insert");
    CHECK_REFUSED(world.each([&](Entity) { world.each([](Commands&) {}); }), "each");
    const auto spawning_maker = [&](std::size_t) { return std::tuple{Link{world.spawn(), 0}}; };
    CHECK_REFUSED(world.spawn_many(3, spawning_maker), "can't spawn");
    CHECK_REFUSED(world.modify<Number>(entity, [&](Number&) { world = World(); }), "can't assign");
    CHECK_REFUSED(world.each([&](Entity) { world = World(); }), "can't assign");
    CHECK(world.hash() == hash);
    world.despawn(entity);
}

TEST_CASE("a resource is a component on an entity of its own") {
    World world;
    CHECK_REFUSED(world.resource<Number>(), "no resource test::Number", "insert_resource");
    world.spawn(Number{1});
    world.insert_resource(Number{2});
    const Entity holder = world.resource_entity<Number>();
    world.insert_resource(Number{3});
    CHECK(world.resource_entity<Number>() == holder);
    CHECK(world.get<Number>(holder).value == 3);
    CHECK(world.count<Number>() == 2);

    world.each([](ResMut<Number> number) { number->value *= 2; });
    CHECK(world.resource<Number>().value == 6);

    SECTION("despawning everything spares it") {
        world.each([](Entity entity, Commands& commands) { commands.despawn(entity); });
        CHECK(world.count() == 0);
        CHECK(world.resource<Number>().value == 6);
    }
    SECTION("each way of removing it despawns its entity") {
        const int way = GENERATE(range(0, 5));
        const std::array<std::function<void()>, 5> ways{
            [&] { world.remove_resource<Number>(); }, [&] { world.despawn(holder); },
            [&] { world.remove<Number>(holder); },
            [&] { world.each([](Commands& commands) { commands.remove_resource<Number>(); }); },
            [&] { world.each([&](Commands& commands) { commands.remove<Number>(holder); }); }};
        ways.at(way)();
        CHECK_FALSE(world.alive(holder));
        world.spawn(Number{7}); // Takes the freed slot.
        CHECK_FALSE(world.has_resource<Number>());
        world.insert_resource(Number{8});
        CHECK(world.resource<Number>().value == 8);
    }
    world.validate();
}

TEST_CASE("a copy is independent, and gives out the same handles") {
    World world(5);
    std::vector<Entity> ids(600);
    world.spawn_many(ids.size(), numbered, ids);
    world.insert(ids[3], Name{"a name that is too long to be stored inline"});
    world.despawn(ids[7]);
    world.insert_resource(Total{4});

    World copy = world;
    copy.validate();
    CHECK(copy.seed() == 5);
    CHECK(copy.hash() == world.hash());
    CHECK(copy.spawn(Marked{}) == world.spawn(Marked{}));
    copy.modify<Name>(ids[3], [](Name& name) { name.text = "changed"; });
    CHECK(world.get<Name>(ids[3]).text != "changed");

    const World moved = std::move(copy);
    CHECK_REFUSED(copy.count(), "moved from"); // NOLINT(bugprone-use-after-move)
    CHECK(moved.resource<Total>().value == 4);
}

TEST_CASE("a lookup reaches other entities") {
    World world;
    const Entity target = world.spawn(Number{10});
    const Entity dead = world.spawn(Number{0});
    world.spawn(Link{target, 1});
    world.spawn(Link{target, 2});
    world.spawn(Link{dead, 4});
    world.despawn(dead);
    world.each([](const Link& link, Lookup<Number> numbers) {
        if (numbers.has(link.to)) {
            numbers.modify(link.to, [&](Number& number) { number.value += link.weight; });
        }
    });
    CHECK(world.get<Number>(target).value == 13);
    CHECK_REFUSED(world.each([&](Lookup<const Name> names) { static_cast<void>(names.get(target)); }),
                  "has no test::Name");
    CHECK_REFUSED(world.each([](Number&, Lookup<const Number>) {}), "alias", "test::Number");
}

TEST_CASE("sorting rows equals a stable sort, and keeps handles") {
    const std::size_t count = GENERATE(2, 255, 257, 20'000);
    std::mt19937 random(static_cast<unsigned>(count));
    std::vector<std::pair<float, std::uint32_t>> expected;
    World world;
    world.spawn_many(count, [&](std::size_t i) {
        const std::array<float, 4> keys{static_cast<float>(random() % 50) - 25,
                                        std::ldexp(static_cast<float>(random()), -40), -0.0F, -INFINITY};
        const auto [key, index] = expected.emplace_back(keys[random() % keys.size()], static_cast<std::uint32_t>(i));
        return std::tuple{Position{key, 0, 0}, Number{index}, Name{std::to_string(i)}};
    });
    const std::uint64_t hash = world.hash();
    const auto order = [&world] {
        std::vector<std::pair<float, std::uint32_t>> rows;
        world.each([&](const Position& p, const Number& index) { rows.emplace_back(p.x, index.value); });
        return rows;
    };

    const auto sort_expected_by = [&expected](const auto& key) {
        std::list rows(expected.begin(), expected.end()); // Its sort is stable.
        rows.sort([&](const auto& a, const auto& b) { return key(a) < key(b); });
        expected.assign(rows.begin(), rows.end());
    };

    world.sort_rows<Position>([](const Position& p) { return p.x; });
    sort_expected_by([](const auto& row) { return row.first; });
    CHECK((order() == expected));

    const auto signed_key = [](std::uint32_t index) {
        return (static_cast<std::int64_t>(index % 11) - 5) * 1'000'000'007;
    };
    world.sort_rows<Number>([&](const Number& index) { return signed_key(index.value); });
    sort_expected_by([&](const auto& row) { return signed_key(row.second); });
    CHECK((order() == expected));
    CHECK(world.hash() == hash);
    world.validate();
}
