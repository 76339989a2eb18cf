#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/detail/entity_table.hpp>
#include <shoal/kernel/world.hpp>

#include <set>

using namespace shoal;

TEST_CASE("a slot recycled past its last generation is retired, and running out is a clean error") {
    World world;
    detail::storage_of(world).entities = detail::EntityTable({.slots = 2, .last_generation = 4});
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

TEST_CASE("validate notices a broken invariant") {
    World world;
    const Entity first = world.spawn(test::Number{1});
    world.spawn(test::Number{2});
    detail::EntityTable& table = detail::storage_of(world).entities;
    table.move(first, {table.find(first)->archetype, 1});
    CHECK_REFUSED(world.validate(), "points back at the row");
}
