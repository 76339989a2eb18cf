#include "spatial/full_scan.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/spatial.hpp>

#include <set>

using namespace shoal;
using namespace test;

namespace {

using Unmarked = SpatialIndex<Position, Without<Marked>, Carry<Number>>;
using Lists = NeighborList<Position, Without<Marked>>;

constexpr std::array<double, 3> box{12, 12, 0};

/// On a grid of sixteenths, so that distances are exact.
Position any_offset(Random& random, std::uint32_t sixteenths) {
    const auto coordinate = [&] {
        return (static_cast<float>(random.below((2 * sixteenths) + 1)) - static_cast<float>(sixteenths)) / 16;
    };
    return {coordinate(), coordinate(), coordinate() / 2};
}

/// For each entity, the sum of `term(other's Number, distance squared)` over the unmarked entities, itself included.
std::map<Entity, std::uint64_t> scan_world(const World& world, const auto& term) {
    std::vector<std::pair<std::array<float, 3>, std::uint32_t>> members;
    world.each(
        [&](const Position& p, const Number& n, Without<Marked>) { members.push_back({{p.x, p.y, p.z}, n.value}); });
    std::map<Entity, std::uint64_t> sums;
    world.each([&](Entity entity, const Position& p, Without<Marked>) {
        std::uint64_t& sum = sums[entity];
        for (const auto& [point, number] : members) {
            sum += term(number, distance_squared(point, {p.x, p.y, p.z}, box));
        }
    });
    return sums;
}

std::map<Entity, std::uint64_t> totals_of(const World& world) {
    std::map<Entity, std::uint64_t> totals;
    world.each([&](Entity entity, const Total& total, Without<Marked>) { totals[entity] = total.value; });
    return totals;
}

World scattered(Random& random) {
    World world;
    world.spawn_many(
        600, [&](std::size_t) { return std::tuple{any_offset(random, 96), Number{random.below(1000U)}, Total{}}; });
    return world;
}

/// Changes the world in one of the ways that an index has to notice, or not at all.
void disturb(World& world, Random& random, int way) {
    std::vector<Entity> all;
    world.each([&](Entity entity) { all.push_back(entity); });
    const Entity chosen = all[random.below(static_cast<std::uint32_t>(all.size()))];
    switch (way % 9) {
    case 0:
        world.modify<Position>(chosen, [&](Position& p) { p = any_offset(random, 96); });
        break;
    case 1:
        world.modify<Number>(chosen, [](Number& n) { ++n.value; });
        break;
    case 2:
        world.insert(chosen, Marked{});
        break;
    case 3:
        world.despawn(chosen), world.spawn(any_offset(random, 96), Number{5}, Total{});
        break;
    case 4:
        world.sort_rows<Number>([](const Number& n) { return n.value; });
        break;
    case 5:
        world = World(world);
        break;
    case 6:
        world.each([](Position& p) { p.x = -p.x; });
        break;
    default:
        break;
    }
}

void jiggle(Position& p, Random random) {
    const Position step = any_offset(random, 1);
    p = {p.x + step.x, p.y + step.y, p.z + step.z};
}

} // namespace

TEST_CASE("an index shows the world as it is when each system begins") {
    Random random(GENERATE(1, 2), "index");
    World world = scattered(random);
    world.insert_resource(Unmarked({.cell_size = 1, .box = box}));
    Schedule schedule(Settings{.threads = 2});
    schedule.add("sort", sort_rows_in_space<Unmarked>).every(11);
    schedule
        .add(
            "look and move",
            [](Position& p, const Unmarked& index) { p.z += index.size() > 0 ? 0.0625F * (p.x > 0 ? 1.0F : 0.0F) : 0; })
        .every(7);
    schedule.add("jiggle", jiggle).every(5);
    schedule.add("sum", [](const Position& p, Total& total, const Unmarked& index, Lookup<const Number> numbers) {
        total.value = 0;
        index.within(p, 1.5F, [&](const Unmarked::Neighbor& other) {
            total.value += other.get<Number>().value + numbers.get(other.entity).value;
        });
    });
    for (int step = 0; step < 20; ++step) {
        CAPTURE(step);
        disturb(world, random, step);
        schedule.run(world);
        REQUIRE((totals_of(world) ==
                 scan_world(world, [](std::uint64_t number, long double d2) { return d2 <= 2.25 ? 2 * number : 0; })));
    }

    std::map<Entity, std::uint64_t> counts =
        scan_world(world, [](std::uint32_t, long double d2) { return d2 <= 1 ? 1 : 0; });
    world.each([&](const Unmarked& index) {
        index.all_neighbors(1, [&](Entity entity, const Unmarked::Neighbor&) { --counts[entity]; });
    });
    CHECK(std::ranges::all_of(counts, [](const auto& entry) { return entry.second == 1; }));
}

TEST_CASE("neighbour lists never miss a pair, whatever the skin") {
    const double skin = GENERATE(0.0, 1.0);
    const bool is_disturbed = GENERATE(false, true);
    Random random(3, "lists");
    World world = scattered(random);
    world.insert_resource(Lists({.cutoff = 1.5, .skin = skin, .box = box}));
    Schedule schedule(Settings{.threads = 2});
    schedule.add("sort", sort_rows_in_space<Lists>).every(100);
    schedule.add("jiggle", jiggle);
    schedule.add("sum", [](Total& total, Neighbors<Lists> neighbors) {
        const Position sums = neighbors.sum([](const Lanes<Position>& offset, Batch<float> d2) {
            return Lanes<Position>{
                {d2, (offset.x * offset.x) + (offset.y * offset.y) + (offset.z * offset.z), Batch<float>(1)}};
        });
        total.value = static_cast<std::uint64_t>((1024 * (sums.x + sums.y)) + sums.z) + 1;
        neighbors.each(
            [&](Entity, const Position&, float d2) { total.value += static_cast<std::uint64_t>(1024 * d2); });
    });
    constexpr int steps = 24;
    for (int step = 0; step < steps; ++step) {
        CAPTURE(skin, step);
        disturb(world, random, is_disturbed ? step : 8);
        schedule.run(world);
        REQUIRE((totals_of(world) == scan_world(world, [](std::uint32_t, long double d2) {
                     return d2 < 2.25 ? static_cast<std::uint64_t>(3072 * d2) + 1 : 0;
                 })));
    }
    if (skin > 0 && !is_disturbed) {
        CHECK(world.resource<Lists>().builds() < steps / 3);
    }
}

TEST_CASE("indices and lists follow sparse filters, and skip entities that are switched off") {
    using Awake = SpatialIndex<Position, Without<Stunned>, Carry<Mood>>;
    using AwakeLists = NeighborList<Position, Without<Stunned>>;
    World world;
    world.insert_resource(Awake());
    world.insert_resource(SpatialIndex<Position, OnOrOff>());
    world.insert_resource(AwakeLists({.cutoff = 100}));
    std::vector<Entity> all(4);
    world.spawn_many(
        4, [](std::size_t i) { return std::tuple{Position{static_cast<float>(i), 0, 0}, Mood{1U << i}}; }, all);
    const auto moods_and_pairs = [&] {
        std::array<std::uint32_t, 2> sums{};
        world.each([&](const Awake& awake, const SpatialIndex<Position, OnOrOff>& every) {
            awake.within({}, 9, [&](const Awake::Neighbor& other) { sums[0] += other.get<Mood>().value; });
            CHECK(every.size() == 4);
        });
        world.each([&](Entity self, Neighbors<AwakeLists> neighbors, OnOrOff) {
            neighbors.each([&](Entity other, const Position&, float) { sums[1] += other != self ? 1 : 100; });
        });
        return sums;
    };
    CHECK(moods_and_pairs() == std::array{15U, 12U});
    world.insert(all[0], Stunned{});
    CHECK(moods_and_pairs() == std::array{14U, 6U});
    world.insert(all[2], SwitchedOff{});
    CHECK(moods_and_pairs() == std::array{10U, 2U});
    world.remove<Stunned, SwitchedOff>(all[0]);
    world.insert(all[3], Mood{32});
    CHECK(moods_and_pairs() == std::array{35U, 6U});
}

TEST_CASE("misuse of an index or a list is refused") {
    CHECK_REFUSED(Lists({.cutoff = 6.5, .box = box}), "cutoff is 6.5", "half the box");
    CHECK_REFUSED(Lists({.cutoff = 6.0000001, .box = box}), "cutoff is 6.0000001", "side is 12");
    CHECK_REFUSED(Lists({.cutoff = 0}), "cutoff is 0");
    CHECK_REFUSED(Lists({.skin = -1}), "skin is -1");
    CHECK_REFUSED(NeighborList<Position>({.cutoff = 1e60}), "cutoff plus the skin is 1e+60", "type float");
    CHECK_REFUSED(NeighborList<Position>({.cutoff = 1e-60}), "cutoff plus the skin is 1e-60", "type float");
    World world;
    CHECK_REFUSED(world.each([](const Unmarked&) {}), "no resource", "SpatialIndex");
    CHECK_REFUSED(world.each([](Neighbors<Lists>, With<SwitchedOff>) {}), "neighbour list", "OnOrOff");
}

TEST_CASE("a visitor that despawns and spawns sees a fixed set, and the dead are never yielded afterwards") {
    Random random(4, "visitor");
    World world = scattered(random);
    world.insert_resource(Unmarked());
    std::vector<Entity> doomed;
    Schedule schedule(Settings{.threads = 2});
    schedule.add("replace", [&](const Unmarked& index, Commands& commands) {
        index.within({}, 2, [&](const Unmarked::Neighbor& other) {
            doomed.push_back(other.entity);
            commands.despawn(other.entity);
            commands.spawn(other.offset, Number{1000});
        });
    });
    schedule.run(world);
    std::vector<std::uint32_t> numbers;
    world.each([&](const Unmarked& index) {
        index.within({}, 2, [&](const Unmarked::Neighbor& other) { numbers.push_back(other.get<Number>().value); });
    });
    CHECK(doomed.size() > 10);
    CHECK(numbers == std::vector<std::uint32_t>(doomed.size(), 1000));

    world.clear();
    world.each(
        [](const Unmarked& index) { index.within({}, INFINITY, [](Entity) { FAIL("the index is not empty"); }); });
}

TEST_CASE("an index that is first taken in the middle of a writer's rows still sees the rest") {
    Random random(5, "late");
    World world = scattered(random);
    world.insert_resource(Unmarked());
    world.each([&](Position& p) {
        world.each([](const Unmarked&) {});
        p = {50, 50, 50};
    });
    std::size_t found = 0;
    world.each([&](const Unmarked& index) { index.within({50, 50, 50}, 0, [&](Entity) { ++found; }); });
    CHECK(found == 600);
}

TEST_CASE("interest sets give who entered and who left") {
    Random random(6, "interest");
    World world = scattered(random);
    world.insert_resource(Unmarked({.box = box}));
    world.each([](Entity entity, const Number& n, Commands& commands) {
        n.value < 50 ? commands.insert(entity, InterestSet{}) : void();
    });
    Schedule schedule(Settings{.threads = 2});
    schedule.add("jiggle", jiggle).every(3);
    schedule.add("look", [](Entity self, const Position& p, InterestSet& seen, const Unmarked& index) {
        seen.update(index, p, 2, [self](Entity other) { return other != self; });
    });
    std::map<Entity, std::set<Entity>> known;
    std::size_t departures = 0;
    for (int step = 0; step < 18; ++step) {
        disturb(world, random, step);
        schedule.run(world);
        world.each([&](Entity self, const Position& p, const InterestSet& seen) {
            std::set<Entity> in_range;
            world.each([&](Entity other, const Position& q, Without<Marked>) {
                if (other != self && distance_squared<float, 3>({p.x, p.y, p.z}, {q.x, q.y, q.z}, box) <= 4) {
                    in_range.insert(other);
                }
            });
            std::set<Entity>& client = known[self];
            REQUIRE(std::ranges::all_of(seen.entered(), [&](Entity entity) { return client.insert(entity).second; }));
            REQUIRE(std::ranges::all_of(seen.left(), [&](Entity entity) { return client.erase(entity) == 1; }));
            REQUIRE((client == in_range && std::ranges::equal(seen.members(), in_range)));
            departures += seen.left().size();
        });
    }
    CHECK(departures > 20);
}

TEST_CASE("interest sets of every size are sorted, and tell an entity from the last in its slot") {
    Random random(7, "sizes");
    World world;
    world.insert_resource(Unmarked());
    InterestSet seen;
    std::set<Entity> alive;
    std::set<Entity> before;
    for (std::size_t size = 0; size < 200; ++size) {
        std::erase_if(alive, [&](Entity entity) { return random.below(4) == 0 && (world.despawn(entity), true); });
        while (alive.size() < size) {
            alive.insert(world.spawn(any_offset(random, 64), Number{}));
        }
        world.each([&](const Unmarked& index) { seen.update(index, {0, 0, 0}, 10); });
        const auto only_in = [](std::set<Entity> one, const std::set<Entity>& other) {
            std::erase_if(one, [&](Entity entity) { return other.contains(entity); });
            return one;
        };
        REQUIRE(std::ranges::equal(seen.members(), alive));
        REQUIRE(std::ranges::equal(seen.entered(), only_in(alive, before)));
        REQUIRE(std::ranges::equal(seen.left(), only_in(before, alive)));
        before = alive;
    }
}

TEST_CASE("many lookups in one call find what single ones do, in the same order") {
    using Index = SpatialIndex<Position>;
    using Found = std::vector<std::tuple<std::size_t, Entity, float>>;
    // The radii make lookups that are all small, mixed and all large.
    const float radius = GENERATE(0.25F, 0.5F, 3.0F);
    Random random(5, "batches");
    const auto on_ground = [&random] {
        const Position at = any_offset(random, 160);
        return Position{at.x, at.y, 0};
    };
    World world;
    world.insert_resource(Index({.box = {GENERATE(0.0, 20.0), 0, 0}}));
    std::vector<Entity> all(3000);
    world.spawn_many(all.size(), [&](std::size_t) { return std::tuple{on_ground()}; }, all);
    for (std::size_t round = 0; round < 3; ++round) {
        std::vector<Position> centres(333);
        std::ranges::generate(centres, on_ground);
        centres[70].y = NAN;
        std::vector<Position> highs;
        highs.reserve(centres.size());
        for (const Position& low : centres) {
            highs.push_back({low.x + radius, low.y + radius, 1});
        }
        world.each([&](const Index& index) {
            std::array<Found, 2> singly;
            std::array<Found, 2> together;
            for (std::size_t i = 0; i < centres.size(); ++i) {
                index.within(centres[i], radius,
                             [&](const Index::Neighbor& it) { singly[0].emplace_back(i, it.entity, it.offset.x); });
                index.in_box(centres[i], highs[i], [&](Entity entity) { singly[1].emplace_back(i, entity, 0); });
            }
            index.within_each(centres, radius, [&](std::size_t i, const Index::Neighbor& it) {
                together[0].emplace_back(i, it.entity, it.offset.x);
            });
            index.in_box_each(centres, highs,
                              [&](std::size_t i, Entity entity) { together[1].emplace_back(i, entity, 0); });
            REQUIRE(singly[1].size() > 100);
            REQUIRE((together == singly));

            int calls = 0;
            index.within_each(centres, radius, [&](std::size_t, Entity) { return ++calls < 90; });
            CHECK(calls == 90);
            const auto ignore = [](std::size_t, Entity) {};
            CHECK_REFUSED(index.within_each({}, -1, ignore), "radius");
            CHECK_REFUSED(index.in_box_each(highs, centres, ignore), "low corner first");
            CHECK_REFUSED(index.in_box_each(centres, {}, ignore), "333 low corners and 0 high");
            CHECK(index.upkeep().patches == round);
        });
        // A few move far, and so into the index's second layer.
        for (std::size_t i = round; i < all.size(); i += 60) {
            world.insert(all[i], on_ground());
        }
    }
}
