#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/world.hpp>

#include <random>

using namespace shoal;
using namespace test;

TEST_CASE("a placeholder is rewritten in later targets and in Entity fields") {
    World world;
    const Entity old = world.spawn();
    world.each([&](Commands& commands) {
        const Entity parent = commands.spawn(Number{1});
        const Entity child = commands.spawn(Number{2}, Link{parent, 0});
        commands.insert(parent, Link{child, 0});
        commands.insert(old, Link{child, 0});
        commands.insert_resource(Link{parent, 0});
    });
    const Entity child = world.get<Link>(old).to;
    const Entity parent = world.get<Link>(child).to;
    CHECK(world.get<Number>(child).value == 2);
    CHECK(world.get<Number>(parent).value == 1);
    CHECK(world.get<Link>(parent).to == child);
    CHECK(world.resource<Link>().to == parent);
}

TEST_CASE("a placeholder used anywhere else throws, and its batch changes nothing") {
    World world;
    const Entity victim = world.spawn(Name{"victim"});
    Entity stale;
    world.each([&](Commands& commands) { stale = commands.spawn(Number{1}); });
    const World before = world;

    CHECK_REFUSED(world.alive(stale), "placeholder");
    CHECK_REFUSED(world.get<Number>(stale), "placeholder");
    CHECK_REFUSED(world.spawn(Link{stale, 0}), "placeholder");
    CHECK_REFUSED(world.insert(victim, Link{stale, 0}), "placeholder");
    const auto late_use = [&](Commands& commands) {
        commands.despawn(victim);
        commands.insert_resource(Total{1});
        commands.spawn(Name{"never born"});
        commands.spawn(Name{"nor this one"});
        commands.insert(stale, Marked{});
    };
    CHECK_REFUSED(world.each(late_use), "placeholder");

    world.validate();
    CHECK(world.hash() == before.hash());
    CHECK_FALSE(world.has_resource<Total>());
    CHECK(world.spawn() == World(before).spawn());
}

TEST_CASE("a placeholder from another world, or from before a rollback, throws") {
    World world;
    const World saved = world;
    Entity foreign;
    world.each([&](Commands& commands) { foreign = commands.spawn(Number{1}); });
    world = GENERATE(false, true) ? World(saved) : World();
    const auto use = [&](Commands& commands) {
        commands.spawn(Number{2});
        commands.insert(foreign, Number{7});
    };
    CHECK_REFUSED(world.each(use), "placeholder");
    CHECK(world.count() == 0);
}

TEST_CASE("commands give the same handles and values as the same calls on the world, with the deaths last") {
    const unsigned seed = GENERATE(range(0U, 5U));
    const auto script = [seed](auto& target, std::vector<Entity> alive) {
        std::mt19937 random(seed);
        // A batch's dead keep their slots until it ends, so that its hooks can still read them.
        std::vector<Entity> dead;
        const auto despawn = [&](Entity entity) {
            std::same_as<decltype(target), World&> ? dead.push_back(entity) : target.despawn(entity);
        };
        for (std::uint32_t i = 0; i < 3000; ++i) {
            std::swap(alive[random() % alive.size()], alive.back());
            switch (random() % 5) {
            case 0:
                alive.push_back(target.spawn(Number{i}, Link{alive.back(), 1}));
                break;
            case 1:
                target.insert(alive.back(), Position{1, 2, static_cast<float>(i)});
                break;
            case 2:
                target.template remove<Number>(alive.back());
                break;
            case 3:
                target.insert_resource(Total{i});
                break;
            default:
                despawn(alive.back());
                alive.pop_back();
            }
        }
        for (const Entity entity : dead) {
            target.despawn(entity);
        }
        target.template remove_resource<Total>();
    };
    World direct;
    std::vector<Entity> ids(1000);
    direct.spawn_many(ids.size(), numbered, ids);
    for (std::size_t i = 0; i < 200; ++i, ids.pop_back()) {
        direct.despawn(ids.back());
    }
    World queued = direct;

    script(direct, ids);
    queued.each([&](Commands& commands) { script(commands, ids); });
    queued.validate();
    CHECK(queued.hash() == direct.hash());
    CHECK(queued.spawn() == direct.spawn());
}

TEST_CASE("a visitor that throws drops its commands") {
    World world;
    world.spawn_many(10, numbered);
    const auto fail_halfway = [](Entity entity, const Number& number, Commands& commands) {
        commands.insert(entity, Name{"a name that is too long to be stored inline"});
        if (number.value == 5) {
            throw std::logic_error("halfway");
        }
    };
    CHECK_THROWS_AS(world.each(fail_halfway), std::logic_error);
    CHECK(world.count<Name>() == 0);
}
