#include "spatial/full_scan.hpp"
#include "support/catch.hpp"

#include <shoal/scheduler/executor.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <numeric>
#include <random>

using namespace shoal;
using namespace test;

namespace {

using Hash3 = SpatialHash<float, 3>;

template <class Hash>
std::vector<std::size_t> in_yield_order(const Hash& hash, const typename Hash::Point& centre,
                                        typename Hash::Point::value_type radius) {
    std::vector<std::size_t> found;
    hash.within(centre, radius, [&](const typename Hash::Neighbor& neighbor) { found.push_back(neighbor.index); });
    return found;
}

std::vector<std::size_t> sorted(std::vector<std::size_t> indices) {
    std::ranges::sort(indices);
    return indices;
}

} // namespace

TEST_CASE("a parallel rebuild yields in the same order as a serial one, and misses nothing") {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> coordinate(-20, 20);
    std::vector<Hash3::Point> points(60'000);
    std::ranges::generate(points,
                          [&] { return Hash3::Point{coordinate(random), coordinate(random), coordinate(random)}; });
    const SpatialOptions options{.cell_size = 1.7, .box = {0, 40, 0}};
    Hash3 serial(options);
    Hash3 parallel(options);
    serial.rebuild(points);
    parallel.rebuild(points, Executor({.threads = 7}));
    for (std::size_t i = 0; i < 30; ++i) {
        const std::vector<std::size_t> found = in_yield_order(parallel, points[i], 3);
        REQUIRE(found == in_yield_order(serial, points[i], 3));
        REQUIRE(std::ranges::includes(sorted(found), full_scan(points, points[i], 2.9999L, options.box)));
        REQUIRE(std::ranges::includes(full_scan(points, points[i], 3.0001L, options.box), sorted(found)));
    }
}

TEST_CASE("odd points and radii") {
    constexpr float largest = std::numeric_limits<float>::max();
    const std::vector<Hash3::Point> points{{0, 0, 0},    {NAN, 0, 0}, {1, 0, 0},     {0, -INFINITY, 0},
                                           {0, 0, 1e8F}, {0, 0, 0},   {0, -1e30F, 0}};
    Hash3 hash({.cell_size = 0.01, .box = {GENERATE(0.0, 8.0), 0, 0}});
    hash.rebuild(points);
    using Indices = std::vector<std::size_t>;
    CHECK(hash.size() == 5);
    CHECK(hash.left_out() == 2);
    CHECK(sorted(in_yield_order(hash, {}, 0)) == Indices{0, 5});
    CHECK(sorted(in_yield_order(hash, {}, 1e9F)) == Indices{0, 2, 4, 5});
    CHECK(sorted(in_yield_order(hash, {}, largest)) == Indices{0, 2, 4, 5, 6});
    CHECK(sorted(in_yield_order(hash, {}, INFINITY)) == Indices{0, 2, 4, 5, 6});
    CHECK(in_yield_order(hash, {0, -1e30F, 0}, 1) == Indices{6});
    CHECK(in_yield_order(hash, {NAN, 0, 0}, INFINITY).empty());
    CHECK(in_yield_order(hash, {0, 0, INFINITY}, INFINITY).empty());
    CHECK_REFUSED(in_yield_order(hash, {}, -1), "radius", "is -1");
    CHECK_REFUSED(in_yield_order(hash, {}, NAN), "radius");

    hash.rebuild({});
    CHECK(in_yield_order(hash, {}, INFINITY).empty());
}

TEST_CASE("100,000 points at one position are all returned, unless the visitor stops") {
    Hash3 hash;
    CHECK(in_yield_order(hash, {}, 1).empty());
    hash.rebuild(std::vector<Hash3::Point>(100'000, {3, -4, 5}));
    std::vector<std::size_t> all(100'000);
    std::iota(all.begin(), all.end(), 0);
    CHECK((in_yield_order(hash, {3, -4, 5}, 0) == all));

    int calls = 0;
    hash.within({3, -4, 5}, 0, [&](const Hash3::Neighbor&) { return ++calls < 1000; });
    CHECK(calls == 1000);
}

TEST_CASE("a hash can't be rebuilt by a visitor of its own, but another can") {
    const std::vector<Hash3::Point> points(3);
    Hash3 hash;
    Hash3 other;
    hash.rebuild(points);
    hash.within({}, 1, [&](std::size_t) { other.rebuild(points); });
    const auto rebuild = [&](const auto&...) { other.within({}, 1, [&](std::size_t) { hash.rebuild({}); }); };
    CHECK_REFUSED(hash.within({}, 1, rebuild), "visitor of its own");
    CHECK_REFUSED(hash.in_box({}, {}, rebuild), "visitor of its own");
    CHECK_REFUSED(hash.nearest({}, 1, rebuild), "visitor of its own");
    CHECK_REFUSED(hash.pairs(1, rebuild), "visitor of its own");
    CHECK_REFUSED(hash.all_neighbors(1, rebuild, Executor({.threads = 2})), "visitor of its own");
    CHECK(hash.size() == 3);
    hash.rebuild({});
}

TEST_CASE("a cell far smaller than the points' spacing is widened, unless they lie in clusters") {
    const auto cell_for = [](float cluster_gap) {
        std::mt19937 random(2);
        std::uniform_real_distribution<float> coordinate(0, 20);
        std::vector<Hash3::Point> points(16'000);
        for (Hash3::Point& point : points) {
            std::ranges::generate(
                point, [&, shift = random() % 2 == 0 ? cluster_gap : 0] { return coordinate(random) + shift; });
        }
        detail::PointTable<float, 3> table({.cell_size = cluster_gap == 0 ? 1e-3 : 2});
        table.rebuild({points}, {});
        return table.layers()[0].grid.cell_size;
    };
    CHECK(cell_for(0) == Approx(0.5).margin(0.3));
    CHECK(cell_for(1e5F) == 2);
}

TEST_CASE("bad options are refused") {
    CHECK_REFUSED(Hash3({.cell_size = -1}), "cell_size is -1");
    CHECK_REFUSED(Hash3({.cell_size = NAN}), "cell_size");
    CHECK_REFUSED(Hash3({.box = {1, -2, 3}}), "side along y is -2");
    CHECK_REFUSED((SpatialHash<double, 2>({.box = {1, 2, 3}})), "two axes");
}

TEST_CASE("wrapping into a large box loses no digits") {
    const float centre = GENERATE(0.0F, 0x1p19F, -0x1p19F, 0x1p20F);
    const float step = centre == 0 ? 1e-10F : 0.125F;
    const std::vector<Hash3::Point> points{{centre - step, 0, 0}, {centre + step, 0, 0}};
    Hash3 hash({.box = {0x1p20, 0, 0}});
    hash.rebuild(points);
    CHECK(in_yield_order(hash, points[1], 1.99F * step).size() == 1);
    float sum_of_offsets = 0;
    hash.within(points[1], 2 * step, [&](const Hash3::Neighbor& neighbor) { sum_of_offsets += neighbor.offset[0]; });
    CHECK(sum_of_offsets == -2 * step);
}

TEST_CASE("neighbours are found across the edge of a box that has far more cells than buckets") {
    const double side = GENERATE(range(1001, 1012));
    const auto edge = static_cast<float>(side / 2);
    Hash3 hash({.box = {side, side, side}});
    hash.rebuild(std::vector<Hash3::Point>{
        {edge - 0.25F, 0, 0}, {edge + 0.25F, 0, 0}, {0, 0, edge - 0.25F}, {0, 0, edge + 0.25F}});
    CHECK(sorted(in_yield_order(hash, {edge - 0.25F, 0, 0}, 0.5F)) == std::vector<std::size_t>{0, 1});
    CHECK(sorted(in_yield_order(hash, {0, 0, edge + 0.25F}, 0.5F)) == std::vector<std::size_t>{2, 3});
}

TEMPLATE_TEST_CASE("a ball keeps the points on its very surface, wherever it cuts the cells", "", float, double) {
    using Whole = std::array<int, 3>;
    constexpr int side = 24;
    const int shift = GENERATE(0, 1 << 22);
    const double cell = GENERATE(1.5, 2.0, 3.0, 4.0, 5.0);
    const std::array<double, 3> sides =
        GENERATE(std::array<double, 3>{}, std::array<double, 3>{24, 24, 24}, std::array<double, 3>{0, 31, 45});
    const auto to_point = [&](const Whole& at) {
        return std::array{static_cast<TestType>(at[0] + shift), static_cast<TestType>(at[1]),
                          static_cast<TestType>(at[2] - shift)};
    };
    const auto whole_at = [](std::size_t index) {
        const auto number = static_cast<int>(index);
        return Whole{number % side, number / side % side, number / side / side};
    };
    std::vector<std::array<TestType, 3>> points(std::size_t{side} * side * side);
    std::ranges::generate(points, [&, index = std::size_t{0}]() mutable { return to_point(whole_at(index++)); });
    SpatialHash<TestType, 3> hash({.cell_size = cell, .box = sides});
    hash.rebuild(points);

    // Whole numbers, so that nothing rounds in the scan or in the lookup's own test.
    const auto distance_squared = [&](const Whole& from, const Whole& to) {
        int sum = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto period = static_cast<int>(sides[axis]);
            const int gap = std::abs(to[axis] - from[axis]);
            const int nearest = period == 0 ? gap : std::min(gap % period, period - (gap % period));
            sum += nearest * nearest;
        }
        return sum;
    };
    std::mt19937 random(3);
    std::uniform_int_distribution coordinate(-3, side + 2);
    for (int lookup = 0; lookup < 42; ++lookup) {
        const Whole centre{coordinate(random), coordinate(random), coordinate(random)};
        const int radius = 1 + (lookup % 14);
        std::vector<std::size_t> expected;
        for (std::size_t index = 0; index < points.size(); ++index) {
            if (distance_squared(centre, whole_at(index)) <= radius * radius) {
                expected.push_back(index);
            }
        }
        CAPTURE(shift, cell, sides, centre, radius);
        REQUIRE((sorted(in_yield_order(hash, to_point(centre), static_cast<TestType>(radius))) == expected));
    }
}
