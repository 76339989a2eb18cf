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

/// All lengths are multiples of 1/8, so the arithmetic is exact: many points lie on cell edges and at exactly the
/// radius, and the hash must agree with the scan on every one.
template <class Real, std::size_t Dim>
void check_against_full_scan(unsigned seed) {
    using Hash = SpatialHash<Real, Dim>;
    using Point = typename Hash::Point;
    std::mt19937 random(seed);
    const auto eighths = [&](unsigned most) { return static_cast<Real>(random() % (most + 1)) / 8; };
    const auto pick = [&](std::initializer_list<double> choices) { return choices.begin()[random() % choices.size()]; };

    SpatialOptions options{.cell_size = pick({0.1, 0.5, 1, 1.3, 4})};
    for (std::size_t axis = 0; axis < Dim && seed % 3 != 0; ++axis) {
        options.box[axis] = pick({0, 0.5, 1, 2, 2.625, 9, 37.5}); // One cell wide, two, and no multiple of the cell.
    }
    const auto spread = static_cast<unsigned>(pick({4, 40, 400}));
    const auto any_point = [&] {
        Point point;
        const unsigned reach = random() % 50 == 0 ? 8000 : spread;
        std::ranges::generate(point, [&] { return eighths(2 * reach) - (static_cast<Real>(reach) / 8); });
        return point;
    };
    std::vector<Point> points(static_cast<std::size_t>(pick({1, 30, 500})));
    std::ranges::generate(points, any_point);
    Hash hash(options);
    hash.rebuild(points);

    for (int lookup = 0; lookup < 60; ++lookup) {
        const Point centre = lookup % 2 == 0 ? any_point() : points[random() % points.size()];
        const Real radius = eighths(lookup % 10 == 0 ? 400 : 24);
        CAPTURE(seed, lookup, Dim, sizeof(Real));
        REQUIRE(sorted(in_yield_order(hash, centre, radius)) == full_scan(points, centre, radius, options.box));
        bool offsets_lead_to_points = true;
        hash.within(centre, radius, [&](const typename Hash::Neighbor& neighbor) {
            Point reached = centre;
            std::ranges::transform(reached, neighbor.offset, reached.begin(), std::plus{});
            offsets_lead_to_points =
                offsets_lead_to_points && distance_squared(reached, points[neighbor.index], options.box) == 0 &&
                neighbor.distance_squared == distance_squared(centre, points[neighbor.index], options.box);
        });
        REQUIRE(offsets_lead_to_points);
    }

    std::vector<std::vector<std::size_t>> lists(points.size());
    hash.all_neighbors(
        1, [&](std::size_t i, const typename Hash::Neighbor& neighbor) { lists[i].push_back(neighbor.index); },
        Executor({.threads = 2}));
    for (std::size_t i = 0; i < points.size(); i += 7) {
        lists[i].push_back(i);
        REQUIRE(sorted(lists[i]) == full_scan(points, points[i], 1, options.box));
    }
}

} // namespace

TEST_CASE("lookups equal a full scan, open and periodic") {
    const unsigned seed = GENERATE(range(0U, 45U));
    check_against_full_scan<float, 2>(seed);
    check_against_full_scan<float, 3>(seed);
    check_against_full_scan<double, 2>(seed);
    check_against_full_scan<double, 3>(seed);
}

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

TEST_CASE("bad options are refused") {
    CHECK_REFUSED(Hash3({.cell_size = -1}), "cell_size is -1");
    CHECK_REFUSED(Hash3({.cell_size = NAN}), "cell_size");
    CHECK_REFUSED(Hash3({.box = {1, -2, 3}}), "box is -2");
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
