#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/flags.hpp"
#include "support/settings.hpp"

#include <shoal/spatial.hpp>

#include <numbers>

using namespace shoal;
using namespace test;

namespace {

using Offset = LocalTransform<double, 2>;
using Spot = std::array<double, 2>;
struct Lamp {};
using Lamps = SpatialIndex<Offset, With<Lamp>>;
using Everything = SpatialIndex<Offset>;
using Offsets = WorldTransforms<double, 2>;

Entity add_child(World& world, Entity parent, const Offset& offset, auto... components) {
    const Entity child = world.spawn(offset, components...);
    world.relate<ChildOf>(child, parent);
    return child;
}

std::vector<Entity> lamps_at(World& world, const Spot& spot) {
    std::vector<Entity> found;
    world.each([&](const Lamps& lamps) { lamps.within(spot, 1e-6, [&](Entity lamp) { found.push_back(lamp); }); });
    return found;
}

/// The lists that the lamps' index rebuilds, and the lamps that it places, to catch up.
std::array<std::uint64_t, 2> work_to_catch_up(World& world) {
    const UpkeepCounts before = world.resource<Lamps>().upkeep();
    world.each([](const Everything&, const Lamps&) {});
    const UpkeepCounts after = world.resource<Lamps>().upkeep();
    return {after.lists_rebuilt - before.lists_rebuilt, after.members_placed - before.members_placed};
}

World lit_world() {
    World world;
    world.insert_resource(Lamps());
    world.insert_resource(Everything());
    world.insert_resource(Offsets());
    return world;
}

using Work = std::array<std::uint64_t, 2>;

} // namespace

TEST_CASE("an index does work only for its own members, and rebuilds only the lists above a change") {
    World world = lit_world();
    const std::array grids{world.spawn(Offset{100, 0}), world.spawn(Offset{200, 0})};
    const Entity player = add_child(world, grids[0], {});
    std::vector<Entity> items(70);
    for (std::size_t i = 0; i < items.size(); ++i) {
        items[i] = add_child(world, i < 5 ? player : items[i % 5], {0, 1});
    }
    world.insert(items[10], Lamp{});
    world.insert(items[11], Lamp{});
    const Entity bag = add_child(world, grids[1], {});
    const Entity torch = add_child(world, bag, {}, Lamp{});
    add_child(world, grids[0], {}, Lamp{});
    work_to_catch_up(world);
    world.each([&](const Lamps& lamps, const Everything& everything) {
        CHECK(lamps.members_below(player) == std::vector{items[10], items[11]});
        CHECK(everything.members_below(player).size() == 70);
    });

    world.insert(player, Offset{5, 0});
    CHECK(work_to_catch_up(world) == Work{0, 2});
    world.insert(items[12], Offset{3, 3});
    world.relate<ChildOf>(items[13], bag);
    CHECK(work_to_catch_up(world) == Work{0, 0});
    world.relate<ChildOf>(player, grids[1]);
    CHECK(work_to_catch_up(world) == Work{2, 2}); // The two grids' lists.
    CHECK(lamps_at(world, {205, 2}).size() == 2);
    world.relate<ChildOf>(bag, player);
    CHECK(work_to_catch_up(world) == Work{2, 1}); // The player's and its grid's.
    CHECK(lamps_at(world, {205, 0}) == std::vector{torch});
    world.insert(world.spawn(Offset{}, Lamp{}), Offset{1, 1});
    CHECK(work_to_catch_up(world) == Work{0, 0});
}

TEST_CASE("an index sees a move that another has caught up with, and one that follows a step with none") {
    World world = lit_world();
    const Entity grid = world.spawn(Offset{}, Number{});
    const Entity lamp = add_child(world, grid, {}, Lamp{});
    const Entity stranger = world.spawn(Offset{});
    for (const double x : {1, 2, 3}) {
        world.modify<Offset>(grid, [x](Offset& offset) { offset.x = x; });
        world.each([](const Everything&) {});
        CHECK(lamps_at(world, {x, 0}) == std::vector{lamp});
        world.insert(stranger, Offset{x, x});
        CHECK(lamps_at(world, {x, 0}) == std::vector{lamp});
    }
}

TEST_CASE("an index follows a large batch of new parents") {
    World world = lit_world();
    const std::array grids{world.spawn(Offset{100, 0}), world.spawn(Offset{200, 0})};
    for (int i = 0; i < 300; ++i) {
        add_child(world, grids[0], {}, Lamp{});
    }
    const std::vector<Entity> lamps = lamps_at(world, {100, 0});
    world.each([&](Entity lamp, With<Lamp>, Commands& commands) { commands.relate<ChildOf>(lamp, grids[1]); });
    CHECK(std::ranges::is_permutation(lamps_at(world, {200, 0}), lamps));
    world.each([&](Entity lamp, With<Lamp>, Commands& commands) { commands.unrelate<ChildOf>(lamp, grids[1]); });
    CHECK(lamps_at(world, {0, 0}).size() == 300);
}

TEST_CASE("an entity that leaves an index and its parent still carries a member that it takes up at once") {
    World world = lit_world();
    const Entity floor = world.spawn(Offset{100, 0});
    const Entity player = add_child(world, world.spawn(Offset{200, 0}), {10, 0});
    // Which of the two the index meets first goes by their archetypes.
    const bool is_bag_first = GENERATE(false, true);
    const Entity bag = add_child(world, floor, {1, 0}, Lamp{});
    const Entity torch = add_child(world, floor, {1, 0}, Lamp{});
    world.insert(is_bag_first ? torch : bag, Marked{});
    CHECK(lamps_at(world, {101, 0}).size() == 2);
    world.remove<Lamp>(bag);
    world.relate<ChildOf>(bag, player);
    world.relate<ChildOf>(torch, bag);
    CHECK(lamps_at(world, {212, 0}) == std::vector{torch});
}

TEST_CASE("a new child in a dead one's slot is placed under a parent that doesn't move") {
    World world = lit_world();
    const Entity parent = world.spawn(Offset{10, 0, std::numbers::pi / 2});
    const Entity first = add_child(world, parent, {1, 0}, Lamp{});
    CHECK(lamps_at(world, {10, 1}) == std::vector{first});
    world.despawn(first);
    const Entity second = add_child(world, parent, GENERATE(Offset{1, 0}, Offset{2, 0}), Lamp{});
    REQUIRE(second.index == first.index);
    CHECK(lamps_at(world, {10, world.get<Offset>(second).x}) == std::vector{second});
    CHECK(world.resource<Lamps>().size() == 1);
}

TEST_CASE("a child that is detached with the same offset is found once, at its new place") {
    World world = lit_world();
    world.spawn_many(GENERATE(0, 500),
                     [](std::size_t i) { return std::tuple{Offset{static_cast<double>(i), -9}, Lamp{}}; });
    const Entity chest = world.spawn(Offset{10, 0});
    const Entity box = add_child(world, chest, {0, 5});
    const Entity lamp = add_child(world, box, {1, 1}, Lamp{});
    CHECK(lamps_at(world, {11, 6}) == std::vector{lamp});
    world.unrelate<ChildOf>(box, chest);
    CHECK(lamps_at(world, {1, 6}) == std::vector{lamp});
    world.unrelate<ChildOf>(lamp, box);
    CHECK(lamps_at(world, {1, 1}) == std::vector{lamp});
    CHECK(lamps_at(world, {1, 6}).empty());
    CHECK(lamps_at(world, {11, 6}).empty());
}

TEST_CASE("a resource whose parent is cleared away moves to its own place") {
    World world = lit_world();
    world.insert_resource(Lamp{});
    const Entity lamp = world.resource_entity<Lamp>();
    world.insert(lamp, Offset{1, 0});
    world.relate<ChildOf>(lamp, world.spawn(Offset{0, 7}));
    CHECK(lamps_at(world, {1, 7}) == std::vector{lamp});
    world.clear();
    CHECK(lamps_at(world, {1, 0}) == std::vector{lamp});
}

TEST_CASE("a chain 100,000 deep follows its root, and dies with it") {
    constexpr std::size_t depth = 100'000;
    World world = lit_world();
    std::vector chain{world.spawn(Offset{})};
    while (chain.size() < depth) {
        chain.push_back(add_child(world, chain.back(), {1, 0}));
    }
    world.insert(chain.back(), Lamp{});
    for (const double height : {0.0, 3.0}) {
        world.insert(chain.front(), Offset{0, height});
        CHECK(lamps_at(world, {depth - 1, height}) == std::vector{chain.back()});
        std::size_t in_place = 0;
        world.each([&](const Offsets& offsets) {
            for (std::size_t i = 0; i < depth; ++i) {
                in_place += offsets.of(chain[i]) == Offset{static_cast<double>(i), height} ? 1 : 0;
            }
        });
        CHECK(in_place == depth);
    }
    world.despawn(chain.front());
    CHECK(lamps_at(world, {depth - 1, 3}).empty());
    world.each([&](const Offsets& offsets) { CHECK_REFUSED(offsets.of(chain[5]), "not alive"); });
}

TEST_CASE("moves at any depths of long branches place each member below them once") {
    constexpr std::uint32_t count = 3000;
    World world = lit_world();
    Random random(2, "branches");
    std::vector all{world.spawn(Offset{})};
    std::vector<std::uint32_t> parents{0};
    for (std::uint32_t i = 1; i < count; ++i) {
        parents.push_back(random.chance(0.03) ? random.below(i) : i - 1);
        all.push_back(add_child(world, all[parents.back()], {}));
    }
    world.each([](const Offsets&) {});
    for (int round = 0; round < 30; ++round) {
        std::vector<bool> is_carried(count);
        for (int move = 0; move <= round; ++move) {
            const std::uint32_t moved = random.below(count);
            world.modify<Offset>(all[moved], [](Offset& offset) { offset.x += 1; });
            is_carried[moved] = true;
        }
        const std::uint64_t placed_before = world.resource<Offsets>().upkeep().members_placed;
        std::vector<double> expected(count);
        std::vector<double> found;
        world.each([&](const Offsets& offsets) {
            for (std::uint32_t i = 0; i < count; ++i) {
                expected[i] = expected[parents[i]] + world.get<Offset>(all[i]).x;
                is_carried[i] = is_carried[i] || is_carried[parents[i]];
                found.push_back(offsets.of(all[i]).x);
            }
        });
        CHECK(found == expected);
        CHECK(std::cmp_equal(world.resource<Offsets>().upkeep().members_placed - placed_before,
                             std::count(is_carried.begin(), is_carried.end(), true)));
    }
}

TEST_CASE("world transforms have the same bits under any settings, and only changed subtrees are placed") {
    World start = lit_world();
    std::vector<Entity> all{start.spawn(Offset{}, Number{0})};
    Random random(1, "forest");
    for (std::uint32_t i = 1; i < 6000; ++i) {
        all.push_back(add_child(start, all[random.below(i)], {random.uniform(), random.uniform(), random.uniform()},
                                Number{i}, Total{}));
    }
    std::optional<std::uint64_t> expected;
    for (const Settings& settings : varied_settings()) {
        World world = start;
        Schedule schedule(settings);
        schedule.add("turn", [](Mut<Offset> offset, const Number& number, Random draws) {
            if (number.value > 10 && draws.chance(0.01)) {
                offset.write().angle += 1;
            }
        });
        schedule.add("record", [](Entity entity, Total& total, const Offsets& offsets, const Everything& index) {
            total.value += std::bit_cast<std::uint64_t>(offsets.of(entity).x);
            index.within(offsets.of(entity).translation(), 0.02,
                         [&](Entity near) { total.value = (total.value * 31) + near.index; });
        });
        for (int step = 0; step < 4; ++step) {
            schedule.run(world);
        }
        CHECK(world.hash() == expected.value_or(world.hash()));
        CHECK(world.resource<Offsets>().upkeep().members_placed < 2 * all.size());
        CHECK(world.resource<Everything>().upkeep().patches > 0);
        expected = world.hash();
    }
}

TEST_CASE("transforms turn, compose and invert") {
    using Solid = LocalTransform<double, 3>;
    const auto is_at = [](const auto& point, std::initializer_list<double> expected) {
        return std::ranges::equal(point, expected, [](double a, double b) { return std::abs(a - b) < 1e-12; });
    };
    constexpr double quarter = std::numbers::pi / 2;
    const Solid arm = Solid{1, 2, 3}.turned({0, 0, 5}, quarter).turned({1, 0, 0}, quarter);
    CHECK(is_at(arm.apply({1, 0, 0}), {1, 2, 4}));
    CHECK(is_at((arm * Solid{0, 1, 0}.turned({0, 1, 0}, quarter)).apply({0, 0, 1}), {0, 2, 4}));
    CHECK(is_at(arm.inverse().apply({1, 2, 4}), {1, 0, 0}));
    CHECK(is_at(Solid{0, 0, 0, 0, 0, 3, 3}.apply({1, 0, 0}), {0, 1, 0}));
    CHECK(is_at(arm.turned({0, 0, 0}, 0).apply({1, 0, 0}), {1, 2, 4}));
    CHECK(is_at(Solid{}.turned({0, 0, 1e-200}, quarter).apply({1, 0, 0}), {0, 1, 0}));
    CHECK_REFUSED(arm.turned({0, 0, 0}, quarter), "axis of length 0");
    const Offset flat{1, 2, quarter};
    CHECK(is_at((flat * flat).apply({1, 0}), {-2, 3}));
    CHECK(is_at(flat.inverse().apply({1, 3}), {1, 0}));
}

TEST_CASE("an index or world transforms that no body has taken refuse to answer") {
    World world = lit_world();
    const Entity bare = world.spawn();
    CHECK(lamps_at(world, {}).empty());
    CHECK_REFUSED(world.resource<Lamps>().within({}, 1, [](Entity) {}), "const reference");
    CHECK_REFUSED(world.resource<Offsets>().of(bare), "const reference");
    CHECK_REFUSED(world.each([&](const Offsets& offsets) { void(offsets.of(bare)); }), "has no shoal::LocalTransform");
    const Entity lamp = world.spawn(Offset{}, Lamp{});
    CHECK_REFUSED(world.each([](const Lamps&) { throw Error("stop"); }), "stop");
    world.insert(lamp, Offset{4, 4});
    CHECK(lamps_at(world, {4, 4}) == std::vector{lamp});
}

TEST_CASE("an index follows an ancestor that is no member through many archetypes, and a trim") {
    World world = lit_world();
    world.spawn_many(64, numbered);
    spread_over_archetypes(world, 6);
    const Entity ship = world.spawn(Offset{100, 0});
    const Entity other_ship = world.spawn(Offset{200, 0});
    const Entity group = world.spawn();
    world.relate<ChildOf>(group, ship);
    const Entity lamp = add_child(world, group, {1, 0}, Lamp{});
    CHECK(lamps_at(world, {101, 0}) == std::vector{lamp});

    world.insert(ship, Marked{});
    world.modify<Offset>(ship, [](Offset& offset) { offset.y = 5; });
    CHECK(lamps_at(world, {101, 5}) == std::vector{lamp});
    world.insert(group, Number{});
    world.relate<ChildOf>(group, other_ship);
    CHECK(lamps_at(world, {201, 0}) == std::vector{lamp});
    world.trim();
    world.insert(group, Offset{0, 7});
    CHECK(lamps_at(world, {201, 7}) == std::vector{lamp});
}

TEST_CASE("an index that is moved to another world with the same history shows that world") {
    std::array<World, 2> worlds{lit_world(), lit_world()};
    const Entity lamp = worlds[0].spawn(Offset{1, 1}, Lamp{});
    CHECK(worlds[1].spawn(Offset{2, 2}, Lamp{}) == lamp);
    CHECK(lamps_at(worlds[0], {1, 1}) == std::vector{lamp});
    CHECK(lamps_at(worlds[1], {2, 2}) == std::vector{lamp});
    worlds[0].modify<Lamps>(worlds[0].resource_entity<Lamps>(), [&](Lamps& first) {
        worlds[1].modify<Lamps>(worlds[1].resource_entity<Lamps>(), [&](Lamps& second) { std::swap(first, second); });
    });
    CHECK(lamps_at(worlds[0], {1, 1}) == std::vector{lamp});
    CHECK(lamps_at(worlds[1], {2, 2}) == std::vector{lamp});
}
