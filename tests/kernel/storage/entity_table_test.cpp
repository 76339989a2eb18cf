#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/world.hpp>

#include <set>

using namespace shoal;

TEST_CASE("a slot recycled past its last generation is retired, and running out is a clean error") {
    World world;
    detail::storage_of(world).entities = detail::EntityAllocator({.slots = 2, .last_generation = 4});
    const bool trims = GENERATE(false, true);

    std::set<Entity> seen;
    const auto recycle_for_ever = [&] {
        for (int round = 0; round < 100; ++round) {
            const Entity entity = world.spawn(test::Number{1});
            for (const Entity old : seen) {
                REQUIRE_FALSE(world.alive(old));
            }
            REQUIRE(seen.insert(entity).second);
            world.despawn(entity);
            if (trims) {
                world.trim();
            }
        }
    };
    CHECK_REFUSED(recycle_for_ever(), "out of entity handles");
    CHECK(seen.size() == (trims ? 7 : 8)); // A trim makes later slots start a generation higher.
    CHECK(world.count() == 0);
    world.validate();
}

TEST_CASE("running out of rows is a clean error, and a trim frees the spare ones") {
    World world;
    detail::storage_of(world).entities = detail::EntityAllocator({.blocks = 4});
    std::vector<Entity> all;
    const auto spawn_for_ever = [&] {
        for (std::uint32_t i = 0; i < 2000; ++i) {
            all.push_back(world.spawn(test::Number{i}));
        }
    };
    CHECK_REFUSED(spawn_for_ever(), "out of rows", "1024");
    CHECK(world.count() == 1024);
    const auto mark_first = [&](Commands& commands) { commands.insert(all.front(), test::Marked{}); };
    CHECK_REFUSED(world.insert(all.front(), test::Marked{}), "out of rows");
    CHECK_REFUSED(world.each(mark_first), "out of rows");
    world.validate();

    for (; all.size() > 300; all.pop_back()) {
        world.despawn(all.back());
    }
    world.trim();
    world.each(mark_first);
    CHECK(world.has<test::Marked>(all.front()));
    CHECK(world.get<test::Number>(all.back()).value == 299);
    world.validate();
}

TEST_CASE("validate notices a broken invariant") {
    World world;
    const Entity first = world.spawn(test::Number{1});
    world.spawn(test::Number{2});
    detail::EntityAllocator& table = detail::storage_of(world).entities;
    table.move(first, detail::storage_of(world).archetypes[table.find(first).archetype].place_of(1));
    CHECK_REFUSED(world.validate(), "points back at the row");
}
