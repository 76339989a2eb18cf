// Each allocation of an operation fails in turn, with all that follow it.

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/colony.hpp"
#include "support/files.hpp"

#include <shoal/shoal.hpp>

using namespace shoal;
using namespace test;

namespace test {
struct Guards {};
} // namespace test

namespace {

World settled_colony() {
    World world = colony::populated(80, 3);
    Schedule schedule = colony::schedule({.threads = 1});
    for (int step = 0; step < 6; ++step) {
        schedule.run(world);
    }
    return world;
}

void check_index_is_right(World& world) {
    std::vector<Entity> expected;
    world.each([&](Entity entity, const Position& p, With<colony::Girth, Number>) {
        if (std::isfinite(p.x)) {
            expected.push_back(entity);
        }
    });
    std::vector<Entity> found;
    world.each([&](const colony::Ants& ants) { ants.within({}, INFINITY, [&](Entity ant) { found.push_back(ant); }); });
    REQUIRE(std::ranges::is_permutation(found, expected));
}

} // namespace

TEST_CASE("a call that runs out of memory leaves the world as it was, and works when it is tried again") {
    struct Novel {
        int value;
    };
    const Scratch scratch;
    const std::string path = scratch / "colony";
    World start = settled_colony();
    start.observe([](OnRemove<Name> event) { static_cast<void>(event); });
    save_snapshot(colony::populated(9, 1), path);
    Entity root;
    start.each(
        [&](Entity entity, With<Name>, SourcesOf<ChildOf> children) { root = children.empty() ? root : entity; });

    start.declare_relation<Guards>({.exclusive = true});
    start.spawn_many(100, [](std::size_t) { return std::tuple{Serial{}}; });

    const std::vector<std::function<void(World&)>> calls{
        [](World& w) { w.spawn(Novel{}, Name{std::string(40, 'n')}, Mood{}); },
        [](World& w) {
            w.spawn_many(600,
                         [](std::size_t i) { return std::tuple{Number{}, Note{std::string(i == 300 ? 40 : 1, 'n')}}; });
        },
        [&](World& w) { w.insert(root, Novel{}, Note{}); },
        [&](World& w) { w.remove<Number, Name>(root); },
        [&](World& w) { w.relate(root, root, Novel{}); },
        [&](World& w) { w.despawn(root); },
        [](World& w) { w.insert_resource(Novel{}); },
        [](World& w) { w.enable_change_detection<Name>(Detect::all); },
        [](World& w) { w.observe([](OnAdd<Novel>) {}); },
        [](World& w) { w.sort_rows<Number>([](const Number& number) { return number.value; }); },
        [](World& w) {
            w.each([](Entity e, With<Marked>, Commands& commands) {
                commands.insert(e, Novel{});
                commands.spawn(Mood{});
            });
        },
        [](World& w) { w.each([](Entity e, With<Name>, Commands& commands) { commands.despawn(e); }); },
        [](World& w) {
            w.each([](Commands& commands) {
                for (std::uint32_t i = 0; i < 300; ++i) {
                    commands.spawn(Number{i}, Novel{});
                }
            });
        },
        [&](World& w) {
            w.each([&](Entity e, With<Serial>, Commands& commands) { commands.relate<Guards>(e, root); });
        },
        [](World& w) {
            static_cast<void>(QueryTerms::parse("ChildOf+($a, $b), Likes($b, $c)", w).query().on(w).count());
        },
        [](World& w) { w.clear(); },
        [](World& w) { w.trim(); },
        [](World& w) { w = World(w); },
        [&](World& w) { save_snapshot(w, scratch / "saved"); },
        [&](World& w) { load_snapshot(w, path); }};
    const std::uint64_t hash = start.hash();
    for (std::size_t call = 0; call < calls.size(); ++call) {
        World expected = start;
        calls[call](expected);
        for (std::size_t granted = 0;; ++granted) {
            CAPTURE(call, granted);
            World world = start;
            const bool failed = runs_out_of_memory(granted, [&] { calls[call](world); });
            world.validate();
            if (failed) {
                REQUIRE(world.hash() == hash);
                calls[call](world);
            }
            REQUIRE(world.hash() == expected.hash());
            if (!failed) {
                CHECK(granted > 0);
                break;
            }
        }
    }
}

TEST_CASE("a step that runs out of memory leaves a valid world, which steps on") {
    const World start = settled_colony();
    bool failed = true;
    std::size_t granted = 0;
    for (; failed; ++granted) {
        CAPTURE(granted);
        World world = start;
        Schedule schedule = colony::schedule({.threads = 1});
        failed = runs_out_of_memory(granted, [&] { schedule.run(world); });
        world.validate();
        check_index_is_right(world);
        schedule.run(world);
        world.validate();
    }
    CHECK(granted > 200);
}
