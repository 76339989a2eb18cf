// Every lookup of a hash against a full scan, over scenes that reach each part of its structure.

#include "spatial/finder.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

#include <shoal/scheduler/executor.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <atomic>

using namespace shoal;
using namespace test;

namespace {

double one_of(std::mt19937& random, std::initializer_list<double> choices) {
    return choices.begin()[random() % choices.size()];
}

Scene any_scene(std::mt19937& random, std::size_t axes) {
    Scene scene{.axes = axes, .solid = static_cast<Solid>(random() % 3), .objects = {}};
    const bool is_periodic = random() % 2 == 0;
    for (std::size_t axis = 0; axis < axes && is_periodic; ++axis) {
        scene.box[axis] =
            one_of(random, {0, 0.5, 1, 2, 2.625, 9, 37.5, 500}); // One cell wide, two, and no multiple of the cell.
    }
    const auto eighths = [&](double most) {
        return static_cast<double>(random() % (static_cast<unsigned>(most) + 1)) / 8;
    };
    const Vec spreads{one_of(random, {4, 40, 400}), one_of(random, {0, 40, 40, 400}), one_of(random, {4, 40})};
    const double clusters = one_of(random, {0, 0, 2});
    const double extent = one_of(random, {0, 2, 8});
    for (auto count = static_cast<Id>(one_of(random, {1, 30, 500, 1200})); count > 0; --count) {
        Object& object = scene.objects.emplace_back(Object{static_cast<Id>(scene.objects.size()), {}, {}});
        const bool is_far = random() % 50 == 0;
        const bool is_huge = random() % 100 == 0;
        const double cluster = eighths(clusters) * 1024;
        for (std::size_t axis = 0; axis < axes; ++axis) {
            const double reach = is_far ? 8000 : spreads[axis];
            object.centre[axis] = cluster + eighths(2 * reach) - (reach / 8);
            object.extent[axis] = eighths(is_huge ? 800 : extent);
        }
    }
    return scene;
}

template <class Real, std::size_t Dim>
SpatialHash<Real, Dim> hash_of(const Scene& scene, double cell_size, const LoopRunner& runner = {}) {
    using Hash = SpatialHash<Real, Dim>;
    std::vector<typename Hash::Point> centres;
    std::vector<typename Hash::Point> half_sizes;
    std::vector<Real> radii;
    for (const Object& object : scene.objects) {
        centres.push_back(PointsOf<Hash>::point(object.centre));
        radii.push_back(half_sizes.emplace_back(PointsOf<Hash>::point(object.extent))[0]);
    }
    Hash hash({.cell_size = cell_size, .box = scene.box});
    if (scene.solid == Solid::point) {
        hash.rebuild(centres, runner);
    } else if (scene.solid == Solid::ball) {
        hash.rebuild(centres, radii, runner);
    } else {
        hash.rebuild(centres, half_sizes, runner);
    }
    return hash;
}

template <class Real, std::size_t Dim>
void check_any_scene(unsigned seed) {
    std::mt19937 random(seed);
    const Scene scene = any_scene(random, Dim);
    const double cell_size = one_of(random, {0, 0, 0.1, 0.5, 1, 1.3, 4, 1000});
    CAPTURE(seed, Dim, sizeof(Real), cell_size, scene.box, scene.objects.size(), scene.solid);
    const auto hash = hash_of<Real, Dim>(scene, cell_size);
    scene.check_lookups(finder_for(hash), random, 25);
    if (scene.objects.size() <= 500 || seed % 16 < 4) {
        scene.check_pairs(finder_for(hash), one_of(random, {0, 0.25, 0.5, 1}));
    }
}

/// 99% lie inside one cell, and the rest are spread far.
Scene crowded_scene(std::mt19937& random, Solid solid) {
    Scene scene{.solid = solid, .unit = 0x1p-8, .objects = {}};
    for (Id id = 0; id < 20'000; ++id) {
        const double step = id % 100 == 0 ? 4 : scene.unit;
        const auto any = [&](unsigned most) { return static_cast<double>(random() % most) * step; };
        scene.objects.push_back({id, {any(256), any(256), any(256)}, {any(3), any(3), any(3)}});
    }
    return scene;
}

} // namespace

TEST_CASE("every lookup equals a full scan, open and periodic") {
    const unsigned seed = GENERATE(range(0U, 40U));
    check_any_scene<float, 2>(4 * seed);
    check_any_scene<float, 3>((4 * seed) + 1);
    check_any_scene<double, 2>((4 * seed) + 2);
    check_any_scene<double, 3>((4 * seed) + 3);
}

TEST_CASE("a crowded cell with far outliers is searched alike, however many threads built it") {
    std::mt19937 random(7);
    const Scene scene = crowded_scene(random, GENERATE(Solid::point, Solid::ball, Solid::box));
    const auto serial = hash_of<float, 3>(scene, 2);
    const auto parallel = hash_of<float, 3>(scene, 2, Executor({.threads = 7}));
    scene.check_lookups(finder_for(parallel), random, 12);
    CHECK(std::ranges::equal(finder_for(serial).within({}, 1e4), finder_for(parallel).within({}, 1e4), {}, &Found::id,
                             &Found::id));
}

TEST_CASE("every visitor can stop, and no lookup allocates") {
    std::mt19937 random(8);
    const auto hash = hash_of<float, 3>(crowded_scene(random, Solid::ball), GENERATE(0.0, 2.0));
    const std::array centre{0.5F, 0.5F, 0.5F};
    constexpr int limit = 700;
    int calls = 0;
    const auto visit = [&calls](const auto&...) { return ++calls % limit != 0; };
    const std::size_t before = allocations();
    hash.within(centre, 0.4F, visit);
    hash.in_box({}, centre, visit);
    hash.nearest(centre, SIZE_MAX, visit);
    hash.pairs(0.1F, visit);
    hash.overlapping(centre, 0.4F, visit);
    hash.overlapping_pairs(visit);
    hash.along({-1, -1, -1}, {2, 2, 2}, [&](const auto&) { return ++calls % limit != 3; });
    CHECK(allocations() == before);
    CHECK(calls == (6 * limit) + 3);
}

TEST_CASE("pairs are the same from several threads") {
    std::mt19937 random(9);
    const auto hash = hash_of<float, 3>(crowded_scene(random, Solid::ball), 0);
    const Executor executor({.threads = 7});
    std::atomic<std::uint64_t> sum = 0;
    const auto add = [&sum](std::size_t a, std::size_t b) { sum += (a + 1) * (b + 1); };
    hash.pairs(0.02F, add);
    hash.overlapping_pairs(add);
    const std::uint64_t serial = sum.exchange(0);
    hash.pairs(0.02F, add, executor);
    hash.overlapping_pairs(add, executor);
    CHECK(serial != 0);
    CHECK(sum == serial);
}

TEST_CASE("odd places, boxes, extents and segments") {
    Scene scene{.axes = 2,
                .solid = Solid::ball,
                .objects = {{0, {0, 0}, {1}},
                            {1, {NAN, 0}, {1}},
                            {2, {5, 0}, {-1}},
                            {3, {5, 0}, {INFINITY}},
                            {4, {9, 0}, {0.5}},
                            {5, {0, 1e30}, {1}}}};
    const auto hash = hash_of<float, 2>(scene, GENERATE(0.0, 0.01));
    const Finder find = finder_for(hash);
    const auto ids = [](const FoundList& list) {
        std::vector<Id> found;
        std::ranges::transform(list, std::back_inserter(found), &Found::id);
        return found;
    };
    CHECK(hash.left_out() == 3);
    CHECK(ids(find.nearest({8, 0}, 9)) == std::vector<Id>{4, 0, 5});
    CHECK(ids(find.nearest({0, 1e30}, 1)) == std::vector<Id>{5});
    CHECK(find.in_box({-INFINITY, -INFINITY}, {INFINITY, INFINITY}).size() == 3);
    CHECK(ids(find.in_box({1, -1}, {INFINITY, 0})) == std::vector<Id>{4});
    CHECK(find.pairs(INFINITY).size() == 3);
    CHECK(find.overlapping({0, {}, {INFINITY}}, Solid::ball).size() == 3);
    CHECK(ids(find.along({20, 0}, {-1e30, 0})) == std::vector<Id>{4, 0});
    CHECK(find.along({20, 0}, {-1e30, 0}).at(0).distance == 10.5);
    CHECK(ids(find.along({0.5, 0}, {0.5, 0})) == std::vector<Id>{0});
    CHECK(find.nearest({NAN, 0}, 1).empty());
    CHECK(find.in_box({NAN, 0}, {1, 1}).empty());
    CHECK(find.overlapping({0, {INFINITY, 0}, {1}}, Solid::ball).empty());
    CHECK(find.along({0, 0}, {INFINITY, 0}).empty());

    CHECK_REFUSED(find.in_box({0, 2}, {1, 1}), "from 2 down to 1 along y");
    CHECK_REFUSED(find.in_box({1.0000001F, 0}, {1, 1}), "from 1.0000001 down to 1 along x");
    CHECK_REFUSED((SpatialHash<double, 2>().in_box({0.1F, 0}, {0.1, 1}, [](std::size_t) {})),
                  "from 0.10000000149011612 down to 0.1 ");
    CHECK_REFUSED(find.pairs(-1), "is -1");
    CHECK_REFUSED(find.overlapping({0, {}, {1, NAN}}, Solid::box), "half size");
    scene.box = {4, 0, 0};
    CHECK_REFUSED(finder_for((hash_of<float, 2>(scene, 0))).along({0, 0}, {5, 0}), "periodic axis is 5");
    scene.solid = Solid::point;
    CHECK_REFUSED(finder_for((hash_of<float, 2>(scene, 0))).overlapping_pairs(), "SizedBy");
    CHECK_REFUSED((SpatialHash<float, 2>().rebuild(std::vector<std::array<float, 2>>(2), std::vector<float>(3))),
                  "2 centres and 3 extents");
}
