#include "bench/contest.hpp"
#ifdef SHOAL_HAS_NANOFLANN
#include "bench/kd_tree_peer.hpp"
#endif

#include <shoal/shoal.hpp>

#include <benchmark/benchmark.h>

#include <memory>
#include <numeric>

namespace shoal::bench {
namespace lookups {
namespace {

using Hash = SpatialHash<float, 3>;
using Points = std::vector<Hash::Point>;

constexpr std::size_t population = 1'000'000;
constexpr float radius = 2;

/// On a grid of `step`, a power of two, so that near distances are exact and both sides must find the very same hits.
Hash::Point any_point(Random& random, float side, float step) {
    const auto coordinate = [&] { return std::floor(random.uniform(0.0F, side) / step) * step; };
    return {coordinate(), coordinate(), coordinate()};
}

std::shared_ptr<Points> uniform_points(std::size_t count = population) {
    Random random(1, "uniform");
    const auto points = std::make_shared<Points>(count);
    std::ranges::generate(*points, [&] { return any_point(random, std::cbrt(static_cast<float>(count)), 0x1p-10F); });
    return points;
}

/// The number of hits and their indices, in one sum.
std::uint64_t visit_around(const auto& finder, std::span<const Hash::Point> centres, float reach) {
    std::uint64_t sum = 0;
    for (const Hash::Point& centre : centres) {
        finder.within(centre, reach, [&](std::size_t index) { sum += index + 1; });
    }
    return sum;
}

bool holds_each_once(const Hash& hash, const Points& points) {
    for (std::size_t index = 0; index < points.size(); ++index) {
        int times_found = 0;
        hash.within(points[index], 0x1p-12F, [&](std::size_t found) { times_found += found == index ? 1 : 0; });
        if (times_found != 1) {
            return false;
        }
    }
    return true;
}

/// A few lookups are compared with the other sides', and are a thousandth of the time.
Side rebuilding_side(const std::string& name, std::optional<std::uint64_t>& expected,
                     const std::shared_ptr<Points>& points, std::size_t threads) {
    const auto hash = std::make_shared<Hash>(SpatialOptions{.cell_size = radius});
    const auto executor = std::make_shared<Executor>(Settings{.threads = threads});
    Side side = checked_side(name, expected, [=] {
        hash->rebuild(*points, *executor);
        return visit_around(*hash, std::span(*points).first(10), radius);
    });
    require_agreement(holds_each_once(*hash, *points), "the rebuilt hash and its points");
    return side;
}

Contest rebuild_on_threads() {
    const auto points = uniform_points();
    std::optional<std::uint64_t> sum;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        return rebuilding_side(name, sum, points, threads);
    };
    return one_thread_over_two(side_on, population, "point");
}

/// The huge ones lie around the rest, and touch only each other.
Contest with_huge_objects() {
    constexpr std::size_t objects = 200'000;
    const auto side_with = [](const std::string& name, std::optional<std::uint64_t>& expected, std::size_t huge) {
        Points centres = *uniform_points(objects);
        std::vector<float> radii(objects, 0.5F);
        for (std::size_t i = 0; i < huge; ++i) {
            centres.push_back({-1000.0F + static_cast<float>(i), -1000, -1000});
            radii.push_back(1500);
        }
        const auto hash = std::make_shared<Hash>();
        hash->rebuild(centres, radii);
        return checked_side(name, expected, [hash] {
            std::uint64_t sum = 0;
            hash->overlapping_pairs([&](std::size_t a, std::size_t b) { sum += std::min(a, b) < objects ? a + b : 0; });
            return sum;
        });
    };
    std::optional<std::uint64_t> sum;
    return {{side_with("8-huge", sum, 8)}, {side_with("none", sum, 0)}, objects, "object"};
}

#ifdef SHOAL_HAS_NANOFLANN
constexpr std::size_t lookup_count = 10'000;

/// Its default leaves are the best for some work, and larger ones for other.
std::vector<Side> peer_sides(std::optional<std::uint64_t>& expected, const std::shared_ptr<Points>& points,
                             const std::function<std::uint64_t(KdTreePeer&)>& work) {
    std::vector<Side> sides;
    for (const std::size_t leaf_size : {10, 32, 64, 128, 256}) {
        const auto tree = std::make_shared<KdTreePeer>(*points, leaf_size);
        sides.push_back(checked_side("nanoflann-" + std::to_string(leaf_size), expected,
                                     [points, tree, work] { return work(*tree); }));
    }
    return sides;
}

/// The peer reads its points where they lie, and this is its best order for them.
std::shared_ptr<Points> in_leaf_order(const Points& scattered) {
    const auto points = std::make_shared<Points>();
    for (const KdTreePeer tree(scattered, 10); const std::uint32_t index : tree.order()) {
        points->push_back(scattered[index]);
    }
    return points;
}

std::shared_ptr<Hash> hash_of(const Points& points) {
    const auto hash = std::make_shared<Hash>(SpatialOptions{.cell_size = radius});
    hash->rebuild(points);
    return hash;
}

Contest rebuild() {
    const auto points = uniform_points();
    std::optional<std::uint64_t> sum;
    const auto peer = [points](KdTreePeer& tree) {
        tree.rebuild();
        return visit_around(tree, std::span(*points).first(10), radius);
    };
    return {peer_sides(sum, points, peer), {rebuilding_side("shoal", sum, points, 1)}, population, "point"};
}

/// Enough that what they touch is not left in the cache from the step before.
Points random_centres(const Points& scattered) { return {scattered.begin(), scattered.begin() + (5 * lookup_count)}; }

template <bool IsSorted>
Contest around_random_points() {
    const auto scattered = uniform_points();
    const auto points = IsSorted ? in_leaf_order(*scattered) : scattered;
    const Points centres = random_centres(*scattered);
    std::optional<std::uint64_t> sum;
    return {peer_sides(sum, points, [centres](const KdTreePeer& tree) { return visit_around(tree, centres, radius); }),
            {checked_side("shoal", sum,
                          [centres, hash = hash_of(*points)] { return visit_around(*hash, centres, radius); })},
            static_cast<double>(centres.size()),
            "lookup"};
}

/// The timed sums would be the same if hits went to the wrong centres.
bool finds_same_pairs(const Hash& hash, const Points& points) {
    std::vector<std::uint64_t> sums(points.size());
    std::iota(sums.begin(), sums.end(), 1);
    hash.all_neighbors(radius, [&](std::size_t centre, std::size_t other) { sums[centre] += other + 1; });
    const KdTreePeer tree(points, 32);
    return std::ranges::equal(sums, points, {}, {}, [&](const Hash::Point& centre) {
        return visit_around(tree, std::span(&centre, 1), radius);
    });
}

Contest around_every_point() {
    const auto points = in_leaf_order(*uniform_points());
    const auto hash = hash_of(*points);
    require_agreement(finds_same_pairs(*hash, *points), "nanoflann's pairs and Shoal's");
    const auto shoal = [hash] {
        std::uint64_t sum = population * (population + 1) / 2; // The peer also finds each point itself.
        hash->all_neighbors(radius, [&](std::size_t, std::size_t other) { sum += other + 1; });
        return sum;
    };
    std::optional<std::uint64_t> sum;
    return {peer_sides(sum, points, [points](const KdTreePeer& tree) { return visit_around(tree, *points, radius); }),
            {checked_side("shoal", sum, shoal)},
            population,
            "point"};
}

Contest nearest_eight() {
    const auto scattered = uniform_points();
    const auto points = in_leaf_order(*scattered);
    const Points centres = random_centres(*scattered);
    const auto peer = [centres](const KdTreePeer& tree) {
        std::uint64_t sum = 0;
        for (const Hash::Point& centre : centres) {
            std::ranges::for_each(tree.nearest_distances<8>(centre),
                                  [&](float squared) { sum += std::bit_cast<std::uint32_t>(squared); });
        }
        return sum;
    };
    const auto shoal = [centres, hash = hash_of(*points)] {
        std::uint64_t sum = 0;
        for (const Hash::Point& centre : centres) {
            hash->nearest(centre, 8, [&](const Hash::Neighbor& near) {
                sum += std::bit_cast<std::uint32_t>(near.distance_squared);
            });
        }
        return sum;
    };
    std::optional<std::uint64_t> sum;
    return {peer_sides(sum, points, peer),
            {checked_side("shoal", sum, shoal)},
            static_cast<double>(centres.size()),
            "lookup"};
}

/// A lookup in the crowd finds about 30 points.
Contest clustered() {
    Random random(1, "clustered");
    const auto points = std::make_shared<Points>(population);
    std::ranges::generate(*points, [&] {
        const bool is_far = random.chance(0.01);
        Hash::Point point = any_point(random, is_far ? 10'000 * radius : radius, 0x1p-15F);
        std::ranges::for_each(point, [&](float& x) { x -= is_far ? 5000 * radius : 0; });
        return point;
    });
    const auto look = [points](const auto& finder) {
        return visit_around(finder, std::span(*points).first(lookup_count), 0x1.4p-5F);
    };
    const auto peer = [look](KdTreePeer& tree) {
        tree.rebuild();
        return look(tree);
    };
    const auto shoal = [look, points, hash = hash_of(*points)] {
        hash->rebuild(*points);
        return look(*hash);
    };
    std::optional<std::uint64_t> sum;
    return {peer_sides(sum, points, peer), {checked_side("shoal", sum, shoal)}, population, "point"};
}
#else
constexpr Contest (*rebuild)() = nullptr;
template <bool IsSorted>
constexpr Contest (*around_random_points)() = nullptr;
constexpr Contest (*around_every_point)() = nullptr;
constexpr Contest (*nearest_eight)() = nullptr;
constexpr Contest (*clustered)() = nullptr;
#endif

} // namespace
} // namespace lookups

std::vector<Target> lookup_targets() {
    using namespace lookups;
    const char* const over_peer = "nanoflann / Shoal";
    return {
        {"rebuild", over_peer, Goal::at_least, 12, rebuild},
        {"rebuild-threads", "one thread / two", Goal::at_least, 1.5, rebuild_on_threads},
        {"radius", over_peer, Goal::at_least, 10, around_random_points<false>},
        {"radius-sorted", over_peer, Goal::at_least, 1, around_random_points<true>},
        {"neighbors", over_peer, Goal::at_least, 10, around_every_point},
        {"nearest", over_peer, Goal::at_least, 1, nearest_eight},
        {"clustered", over_peer, Goal::at_least, 1, clustered},
        {"overlaps-huge", "with 8 huge objects / with none", Goal::at_most, 1.25, with_huge_objects},
    };
}

} // namespace shoal::bench
