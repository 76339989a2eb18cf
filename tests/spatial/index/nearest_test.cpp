// The nearest where many points lie in one place, and where very many are asked for.

#include "spatial/full_scan.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <shoal/spatial.hpp>

#include <random>

namespace nearest_points {
namespace {

using namespace shoal;

using Hash = SpatialHash<float, 2>;
using Ranks = std::vector<std::size_t>;

struct Spot {
    float x, y;
};
SHOAL_FIELDS(Spot, x, y);
using Spots = SpatialIndex<Spot>;

/// Most lie in a few stacks of unlike sizes. Whole coordinates make every distance exact.
Hash::Point any_point(std::mt19937& random) {
    const auto below = [&](unsigned limit) { return static_cast<float>(random() % limit); };
    return random() % 8 == 0 ? Hash::Point{below(60), below(60)} : Hash::Point{below(2) * below(3), 0};
}

/// A point that is NaN stands for none.
Ranks nearest_by_sorting(const std::vector<Hash::Point>& points, const Hash::Point& centre, std::size_t count,
                         const std::array<double, 3>& box) {
    std::vector<std::pair<long double, std::size_t>> all;
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (!std::isnan(points[i][0])) {
            all.emplace_back(test::distance_squared(points[i], centre, box), i);
        }
    }
    std::ranges::sort(all);
    Ranks ranks(std::min(count, all.size()));
    std::ranges::transform(std::span(all).first(ranks.size()), ranks.begin(), [](auto entry) { return entry.second; });
    return ranks;
}

Ranks nearest_in(const Hash& hash, const Hash::Point& centre, std::size_t count) {
    Ranks ranks;
    hash.nearest(centre, count, [&](std::size_t index) { ranks.push_back(index); });
    return ranks;
}

void check_index(World& world, std::mt19937& random, const std::array<double, 3>& box) {
    std::vector<Hash::Point> by_index(5000, {NAN, NAN});
    world.each([&](Entity entity, const Spot& spot) { by_index.at(entity.index) = {spot.x, spot.y}; });
    world.each([&](const Spots& spots) {
        for (const std::size_t count : {1, 40}) {
            const Hash::Point centre = any_point(random);
            Ranks ranks;
            spots.nearest({centre[0], centre[1]}, count, [&](Entity entity) { ranks.push_back(entity.index); });
            REQUIRE(ranks == nearest_by_sorting(by_index, centre, count, box));
        }
    });
}

} // namespace

TEST_CASE("the nearest among stacks of points come by distance and then by index, for any count") {
    const std::array<double, 3> box{GENERATE(0.0, 64.0), GENERATE(0.0, 8.0), 0};
    std::mt19937 random(1);
    std::vector<Hash::Point> points(5000);
    std::ranges::generate(points, [&] { return any_point(random); });
    Hash hash({.box = box});
    hash.rebuild(points);
    for (const std::size_t count : {1, 2, 9, 64, 65, 300, 1100, 1500, 4000, 6000}) {
        const Hash::Point centre = any_point(random);
        CAPTURE(box, count, centre);
        REQUIRE((nearest_in(hash, centre, count) == nearest_by_sorting(points, centre, count, box)));
    }
}

TEST_CASE("an index gives a stack's lowest indices while members leave it, and after a reload") {
    const std::array<double, 3> box{GENERATE(0.0, 64.0), 0, 0};
    std::mt19937 random(2);
    World world;
    world.insert_resource(Spots({.box = box}));
    std::vector<Entity> members(4000);
    std::ranges::generate(members, [&] { return world.spawn(); });
    std::vector<Entity> shuffled = members;
    std::ranges::shuffle(shuffled, random);
    const auto place = [&](Entity entity) {
        const Hash::Point point = any_point(random);
        world.insert(entity, Spot{point[0], point[1]});
    };
    std::ranges::for_each(shuffled, place);
    for (std::size_t first = 0; first < 400; first += 20) {
        check_index(world, random, box);
        for (const Entity entity : std::span(members).subspan(first, 20)) {
            random() % 4 == 0 ? place(entity) : world.despawn(entity);
        }
        if (first == 200) {
            test::reload(world);
        }
    }
    CHECK(world.resource<Spots>().upkeep().patches > 10);
}

TEST_CASE("distances whose squares overflow are in order, and a radius that can't part them is refused") {
    Hash hash;
    hash.rebuild(std::vector<Hash::Point>{{3e20F, 0}, {1e20F, 0}, {1, 0}, {2e20F, 0}});
    CHECK(nearest_in(hash, {}, 3) == Ranks{2, 1, 3});
    std::size_t found = 0;
    CHECK_REFUSED(hash.within({}, 1.5e20F, [&](std::size_t) { ++found; }), "overflows", "larger units");
    CHECK_REFUSED(hash.pairs(1.5e20F, [&](std::size_t, std::size_t) { ++found; }), "overflows");
    hash.within({}, 1e30F, [&](std::size_t) { ++found; });
    CHECK(found == 4);
}

TEST_CASE("the ties that a lookup breaks in a stack follow the number asked for, and not the stack's size") {
    const std::vector<Hash::Point> points(60'000, {3, 4});
    const std::vector<float> radii(points.size(), 1);
    detail::PointTable<float, 2> table({.box = {GENERATE(0.0, 10.0), 0, 0}});
    table.rebuild({points, detail::ExtentKind::ball, radii.data()}, {});
    std::size_t ranks_read = 0;
    const auto rank_of = [&](std::uint32_t slot) {
        ++ranks_read;
        return table.indices()[slot];
    };
    std::size_t in_order = 0;
    const auto visit = [&](std::uint32_t slot, const auto&...) { return table.indices()[slot] == in_order++; };
    const auto check = [&](std::size_t count) {
        CHECK(std::exchange(in_order, 0) == count);
        CHECK(std::exchange(ranks_read, 0) < 150 * count);
    };
    for (const std::size_t count : {std::size_t{2}, points.size()}) {
        detail::visit_nearest<float, 2>(table, points[0], count, rank_of, detail::offer_within<float, 2>, visit);
        check(count);
    }
    detail::visit_along<float, 2>(table, {0, 4}, {9, 4}, rank_of, visit);
    check(points.size());
}

} // namespace nearest_points
