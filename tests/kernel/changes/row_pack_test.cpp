#include "changes/row_pack.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>

#include <map>
#include <random>

using namespace shoal;
using namespace test;

namespace packs {
namespace {

struct Friends {
    std::vector<Entity> all;
};

/// All that an entity has. Handles stand as the `Number` of their entity, or as -1 if it is not in this world.
std::string describe(const World& world, Entity entity) {
    const auto number = [&](Entity other) {
        return std::to_string(world.has<Number>(other) ? std::int64_t{world.get<Number>(other).value} : -1);
    };
    std::string text = number(entity);
    text += world.has<Position>(entity) ? " at " + std::to_string(world.get<Position>(entity).y) : "";
    text += world.has<Name>(entity) ? " named " + world.get<Name>(entity).text : "";
    text += world.has<Mood>(entity) ? " in mood " + std::to_string(world.get<Mood>(entity).value) : "";
    text += world.has<Link>(entity) ? " linked to " + number(world.get<Link>(entity).to) : "";
    text += world.has<Friends>(entity) ? " friend of " + number(world.get<Friends>(entity).all.at(0)) : "";
    return text;
}

/// Each entity refers only to those whose index is as even or as odd as its own.
std::vector<Entity> populate(World& world, std::mt19937& random) {
    std::vector<Entity> entities(1500);
    world.spawn_many(
        entities.size(), [](std::size_t i) { return std::tuple{Number{static_cast<std::uint32_t>(i)}}; }, entities);
    for (std::uint32_t i = 0; i < entities.size(); ++i) {
        const Entity other = entities[(2 * (random() % (entities.size() / 2))) + (i % 2)];
        random() % 8 != 0 ? world.insert(entities[i], Position{0, static_cast<float>(i), 0}) : void();
        random() % 8 == 0 ? world.insert(entities[i], Name{std::string(30, 'n') + std::to_string(i)}) : void();
        random() % 2 == 0 ? world.insert(entities[i], Mood{i}) : void();
        random() % 8 == 0 ? world.insert(entities[i], Link{other, 0}) : void();
        random() % 8 == 0 ? world.insert(entities[i], Friends{{other}}) : void();
    }
    return entities;
}

} // namespace
} // namespace packs

TEST_CASE("rows that are taken out and appended keep their values, with their handles translated") {
    using namespace packs;
    std::mt19937 random(GENERATE(1U, 2U));
    const bool comes_back = GENERATE(false, true);
    World home;
    const std::vector<Entity> entities = populate(home, random);
    std::map<Entity, std::string> expected;
    std::vector<Entity> leaving;
    for (const Entity entity : entities) {
        expected[entity] = describe(home, entity);
        if (entity.index % 2 == 0) {
            leaving.push_back(entity);
        }
    }
    std::ranges::shuffle(leaving, random);
    // It numbers its types in another order, and keeps ticks.
    World abroad;
    abroad.spawn(Friends{}, Name{}, Position{});
    World& target = comes_back ? home : abroad;
    target.enable_change_detection<Position>();
    const ChangeTick since = target.advance_tick();
    std::ptrdiff_t names = 0;
    std::ptrdiff_t left_names = 0;
    home.observe([&](OnRemove<Name> event) { left_names += event.value.text.size() > 30 ? 1 : 0; });
    target.observe([&](OnAdd<Name> event) { names += event.value.text.size() > 30 ? 1 : 0; });

    detail::RowPack pack;
    pack.take(detail::storage_of(home), leaving);
    home.validate();
    CHECK(home.count() == entities.size() - leaving.size());
    const std::vector<Entity> arrived = pack.append_to(detail::storage_of(target));
    target.validate();

    for (std::size_t i = 0; i < leaving.size(); ++i) {
        REQUIRE(describe(target, arrived.at(i)) == expected[leaving[i]]);
        REQUIRE((!target.has<Position>(arrived[i]) || target.ticks<Position>(arrived[i], since).is_added()));
    }
    for (const Entity entity : entities) {
        REQUIRE((entity.index % 2 == 0 ? !home.alive(entity) : describe(home, entity) == expected[entity]));
    }
    CHECK(names == std::ranges::count_if(arrived, [&](Entity entity) { return target.has<Name>(entity); }));
    CHECK(left_names == names);
}

TEST_CASE("rows that can't be taken out are refused, and nothing changes") {
    World world;
    const Entity first = world.spawn(Number{1});
    world.insert_resource(Total{2});
    const std::uint64_t hash = world.hash();
    detail::RowPack pack;
    detail::Storage& storage = detail::storage_of(world);
    CHECK_REFUSED(pack.take(storage, std::array{first, first}), "named twice");
    CHECK_REFUSED(pack.take(storage, std::array{first, world.resource_entity<Total>()}), "holds a resource");
    CHECK_REFUSED(pack.take(storage, std::array{first, Entity{9, 1}}), "not alive");
    CHECK(pack.append_to(storage).empty());
    CHECK(world.hash() == hash);
}
