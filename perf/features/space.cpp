// Building a spatial hash of a million points, and looking up by place in it.

#include "features/rows.hpp"
#ifdef SHOAL_HAS_NANOFLANN
#include "peers/kd_tree.hpp"
#endif

#include <shoal/scheduler.hpp>
#include <shoal/spatial.hpp>

#include <memory>
#include <numeric>

namespace shoal::bench::features {
namespace space {
namespace {

using Hash = SpatialHash<float, 3>;
using Points = std::vector<Hash::Point>;

constexpr std::size_t population = 1'000'000;
constexpr float radius = 2;

/// Coordinates are multiples of `step`, a power of two, so that short distances are exact and both sides must find the
/// very same hits.
Hash::Point any_point(Random& random, float side, float step) {
    const auto coordinate = [&] { return std::floor(random.uniform(0.0F, side) / step) * step; };
    return {coordinate(), coordinate(), coordinate()};
}

std::shared_ptr<Points> uniform_points() {
    Random random(1, "uniform");
    const auto points = std::make_shared<Points>(population);
    std::ranges::generate(*points, [&] { return any_point(random, std::cbrt(float{population}), 0x1p-10F); });
    return points;
}

/// A checksum of the hits around all the centres.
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

/// Ten lookups after each rebuild give the checksum. They take a thousandth of the time.
Side rebuilding_side(const std::string& name, ExpectedChecksum& expected, const std::shared_ptr<Points>& points,
                     std::size_t threads) {
    const auto hash = std::make_shared<Hash>(SpatialOptions{.cell_size = radius});
    const auto executor = std::make_shared<Executor>(Settings{.threads = threads});
    Side side = checked_side(name, expected, [=] {
        hash->rebuild(*points, *executor);
        return visit_around(*hash, std::span(*points).first(10), radius);
    });
    require_agreement(holds_each_once(*hash, *points), "the rebuilt hash and its points");
    return side;
}

Comparison rebuild_on_threads() {
    const auto points = uniform_points();
    ExpectedChecksum sum;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        return rebuilding_side(name, sum, points, threads);
    };
    return one_thread_over_two(side_on, population, "point");
}

#ifdef SHOAL_HAS_NANOFLANN
constexpr std::size_t lookup_count = 10'000;

/// A side for each of several leaf sizes, since nanoflann's best depends on the work.
std::vector<Side> peer_sides(ExpectedChecksum& expected, const std::shared_ptr<Points>& points,
                             const std::function<std::uint64_t(KdTreePeer&)>& work) {
    std::vector<Side> sides;
    for (const std::size_t leaf_size : {10, 32, 64, 128, 256}) {
        const auto tree = std::make_shared<KdTreePeer>(*points, leaf_size);
        sides.push_back(checked_side("nanoflann-" + std::to_string(leaf_size), expected,
                                     [points, tree, work] { return work(*tree); }));
    }
    return sides;
}

/// nanoflann reads the points in place, and is fastest when they are stored in the order of its leaves.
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

Comparison rebuild() {
    const auto points = uniform_points();
    ExpectedChecksum sum;
    const auto peer = [points](KdTreePeer& tree) {
        tree.rebuild();
        return visit_around(tree, std::span(*points).first(10), radius);
    };
    return {peer_sides(sum, points, peer), {rebuilding_side("shoal", sum, points, 1)}, population, "point"};
}

/// There are so many that the memory they touch does not stay in the cache from one step to the next.
Points random_centres(const Points& scattered) { return {scattered.begin(), scattered.begin() + (5 * lookup_count)}; }

template <bool IsSorted>
Comparison around_random_points() {
    const auto scattered = uniform_points();
    const auto points = IsSorted ? in_leaf_order(*scattered) : scattered;
    const Points centres = random_centres(*scattered);
    ExpectedChecksum sum;
    return {peer_sides(sum, points, [centres](const KdTreePeer& tree) { return visit_around(tree, centres, radius); }),
            {checked_side("shoal", sum,
                          [centres, hash = hash_of(*points)] { return visit_around(*hash, centres, radius); })},
            static_cast<double>(centres.size()),
            "lookup"};
}

/// Checks each centre by itself, since the timed checksum would not notice hits that went to the wrong centre.
bool finds_same_pairs(const Hash& hash, const Points& points) {
    std::vector<std::uint64_t> sums(points.size());
    std::iota(sums.begin(), sums.end(), 1);
    hash.all_neighbors(radius, [&](std::size_t centre, std::size_t other) { sums[centre] += other + 1; });
    const KdTreePeer tree(points, 32);
    return std::ranges::equal(sums, points, {}, {}, [&](const Hash::Point& centre) {
        return visit_around(tree, std::span(&centre, 1), radius);
    });
}

Comparison around_every_point() {
    const auto points = in_leaf_order(*uniform_points());
    const auto hash = hash_of(*points);
    require_agreement(finds_same_pairs(*hash, *points), "nanoflann's pairs and Shoal's");
    const auto shoal = [hash] {
        std::uint64_t sum = population * (population + 1) / 2; // The peer also finds each point itself.
        hash->all_neighbors(radius, [&](std::size_t, std::size_t other) { sum += other + 1; });
        return sum;
    };
    ExpectedChecksum sum;
    return {peer_sides(sum, points, [points](const KdTreePeer& tree) { return visit_around(tree, *points, radius); }),
            {checked_side("shoal", sum, shoal)},
            population,
            "point"};
}

/// 99% of the points are in one cell, and a lookup there finds about 30 points.
Comparison clustered() {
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
    ExpectedChecksum sum;
    return {peer_sides(sum, points, peer), {checked_side("shoal", sum, shoal)}, population, "point"};
}
#endif

} // namespace
} // namespace space

std::vector<Row> space_rows() {
    using namespace space;
    const char* const over_peer = "nanoflann / Shoal";
    return {
        {"rebuild", over_peer, at_least(10), SHOAL_IF_NANOFLANN(rebuild)},
        {"rebuild-threads", "one thread / two", at_least(1.3), rebuild_on_threads},
        {"radius", over_peer, at_least(7), SHOAL_IF_NANOFLANN(around_random_points<false>)},
        {"radius-sorted", over_peer, at_least(1), SHOAL_IF_NANOFLANN(around_random_points<true>)},
        {"neighbors", over_peer, at_least(8), SHOAL_IF_NANOFLANN(around_every_point)},
        {"clustered", over_peer, at_least(1.5), SHOAL_IF_NANOFLANN(clustered)},
    };
}

} // namespace shoal::bench::features
