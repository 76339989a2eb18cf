#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/spatial.hpp>

#include <map>

using namespace shoal;

namespace forces {

struct Flat {
    float x, y;
};
SHOAL_FIELDS(Flat, x, y);
struct Precise {
    double x, y, z;
};
SHOAL_FIELDS(Precise, x, y, z);
struct Pull {
    double x, y, z;
};
SHOAL_FIELDS(Pull, x, y, z);

/// On a grid of eighths, no sum of these rounds.
struct Spring {
    double slack;

    template <class Real>
    xsimd::batch<Real> operator()(xsimd::batch<Real> distance_squared) const {
        return distance_squared - static_cast<Real>(slack);
    }
};

namespace {

using test::Marked;
using test::Stunned;
using Triple = std::array<double, 3>;
using Pulls = std::map<Entity, Triple>;

template <class Position>
Triple triple_of(const Position& position) {
    return detail::to_triple(detail::to_point(position));
}

template <class Position>
Position position_at(const Triple& at) {
    detail::PointOf<Position> point;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        point[axis] = static_cast<detail::RealOf<Position>>(at[axis]);
    }
    return detail::to_position<Position>(point);
}

Triple shaken(Triple at, Random& random, std::uint32_t eighths) {
    for (double& x : at) {
        x += (static_cast<double>(random.below((2 * eighths) + 1)) - eighths) / 8;
    }
    return at;
}

Pulls pulls_in(const World& world) {
    Pulls pulls;
    world.each([&](Entity entity, const Pull& pull, Without<Stunned>) { pulls[entity] = triple_of(pull); });
    return pulls;
}

/// Every pair, with no cells and no lists.
template <class Position>
Pulls scan_pulls(const World& world, const NeighborListOptions& options) {
    std::vector<std::pair<Entity, Triple>> all;
    world.each([&](Entity entity, const Position& at, Without<Stunned>) { all.emplace_back(entity, triple_of(at)); });
    const double slack = world.resource<Spring>().slack;
    Pulls pulls;
    for (const auto& [entity, from] : all) {
        Triple sum{};
        for (const auto& [other, to] : all) {
            Triple gap{};
            double squared = 0;
            for (std::size_t axis = 0; axis < 3 && squared < options.cutoff * options.cutoff; ++axis) {
                const double side = options.box[axis];
                gap[axis] = to[axis] - from[axis];
                gap[axis] -= side == 0 ? 0 : side * std::round(gap[axis] / side);
                squared += gap[axis] * gap[axis];
            }
            for (std::size_t axis = 0; axis < 3 && squared < options.cutoff * options.cutoff; ++axis) {
                sum[axis] += (squared - slack) * gap[axis];
            }
        }
        pulls[entity] = sum;
    }
    return pulls;
}

template <class List, class Law>
constexpr auto store_pull =
    [](Pull& pull, NeighborForce<List, Law> force) { pull = position_at<Pull>(triple_of(*force)); };

template <class Position>
void check_against_scan(const NeighborListOptions& options, std::size_t count, std::uint32_t spread) {
    using List = NeighborList<Position, Without<Stunned>>;
    Random random(count, "forces");
    World world;
    world.insert_resource(List(options));
    std::vector<Entity> all;
    all.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        all.push_back(world.spawn(position_at<Position>(shaken({}, random, spread)), Pull{7, 7, 7}));
    }
    Schedule schedule(Settings{.threads = 2});
    schedule.add("pull", store_pull<List, Spring>);
    for (int step = 0; step < 5; ++step) {
        CAPTURE(count, options.skin, step);
        world.insert_resource(Spring{static_cast<double>(step)});
        const std::uint64_t builds = world.resource<List>().builds();
        schedule.run(world);
        REQUIRE((pulls_in(world) == scan_pulls<Position>(world, options)));
        CHECK((step != 1 || options.skin == 0 || world.resource<List>().builds() == builds));

        world.each([&](Position& at) { at = position_at<Position>(shaken(triple_of(at), random, 1)); });
        for (std::size_t i = 0; step == 1 && i < count; i += 3) {
            i % 2 == 0 ? world.insert(all[i], Marked{}) : world.insert(all[i], Stunned{});
        }
        const double far = std::numeric_limits<detail::RealOf<Position>>::max();
        // The gap between the two far pairs overflows.
        const std::array<Triple, 5> outliers{{{NAN, 0, 0}, {0, far, 0}, {1, far, 0}, {0, -far, 0}, {1, -far, 0}}};
        for (std::size_t i = 0; step == 2 && options.box[1] == 0 && i < std::min(count, outliers.size()); ++i) {
            world.insert(all[count - 1 - i], position_at<Position>(outliers[i]));
        }
    }
}

struct Soft {
    Batch<double> operator()(Batch<double> distance_squared) const { return -1.0 / (distance_squared + 0.1); }
};
struct Unit {
    Batch<double> operator()(Batch<double> /*distance_squared*/) const { return 1.0; }
};
struct Fussy {
    Batch<double> operator()(Batch<double> distance_squared) const {
        if (xsimd::any((distance_squared < Batch<double>(1)) | (distance_squared > Batch<double>(4)))) {
            throw Error("out of range");
        }
        return distance_squared;
    }
};
using Pairs = NeighborList<Precise>;

} // namespace

TEST_CASE("the force of the neighbours is that of a scan of all pairs") {
    const double skin = GENERATE(0.0, 0.5);
    for (const std::size_t count : {0, 1, 2, 9}) {
        check_against_scan<Precise>({.cutoff = 1.5, .skin = skin}, count, 6);
    }
    // Several partitions, then a box so small that a pair's nearest image changes, then long lists.
    check_against_scan<Precise>({.cutoff = 1.5, .skin = skin, .box = {14, 0, 13}}, 2100, 60);
    check_against_scan<Flat>({.cutoff = 1.5, .skin = skin, .box = {30, 30, 0}}, 1100, 140);
    check_against_scan<test::Position>({.cutoff = 1.5, .skin = skin, .box = {3, 3.25, 4}}, 200, 30);
    check_against_scan<test::Position>({.cutoff = 1.5, .skin = skin}, 500, 5);
    check_against_scan<test::Position>({.cutoff = 1, .skin = skin, .box = {10, 9.5, 9.25}}, 2500, 40);
}

TEST_CASE("a pair is found that is inside the cutoff by less than a float can tell") {
    const NeighborListOptions options{.cutoff = 1.3, .box = {8.1, 0, 8.7}};
    Random random(3, "hairs");
    World world;
    world.insert_resource(Pairs(options));
    world.insert_resource(Spring{-1});
    for (int i = 0; i < 1000; ++i) {
        const Precise at{random.uniform(0.0, 8.1), random.uniform(1e4, 1e4 + 5), random.uniform(0.0, 8.7)};
        const Precise way{random.uniform(-1.0, 1.0), random.uniform(-1.0, 1.0), random.uniform(-1.0, 1.0)};
        const double scale = options.cutoff * (i % 4 == 0 ? 1 + 1e-10 : 1 - 1e-10) / std::hypot(way.x, way.y, way.z);
        world.spawn(at, Pull{});
        world.spawn(Precise{at.x + (scale * way.x), at.y + (scale * way.y), at.z + (scale * way.z)}, Pull{});
    }
    world.each(store_pull<Pairs, Spring>);
    const Pulls pulls = pulls_in(world);
    double worst = 0;
    for (const auto& [entity, expected] : scan_pulls<Precise>(world, options)) {
        const Triple& pull = pulls.at(entity);
        worst = std::max(worst, std::hypot(pull[0] - expected[0], pull[1] - expected[1], pull[2] - expected[2]));
    }
    CHECK(worst < 1e-9);
}

TEST_CASE("a crowd in which all reach all is pulled to its middle") {
    constexpr std::size_t count = 4500;
    Random random(1, "crowd");
    World world;
    world.insert_resource(Pairs({.cutoff = 100}));
    Triple sum{};
    for (std::size_t i = 0; i < count; ++i) {
        const Triple at = shaken({}, random, 100);
        std::ranges::transform(sum, at, sum.begin(), std::plus{});
        world.spawn(position_at<Precise>(at));
    }
    std::size_t right = 0;
    world.each([&](const Precise& at, NeighborForce<Pairs, Unit> force) {
        const Triple expected{sum[0] - (count * at.x), sum[1] - (count * at.y), sum[2] - (count * at.z)};
        right += triple_of(*force) == expected ? 1 : 0;
    });
    CHECK(right == count);
}

TEST_CASE("a chain long enough for larger partitions is pulled only at its ends") {
    constexpr std::size_t count = 530'000;
    World world;
    world.insert_resource(Pairs({.cutoff = 1.5}));
    world.spawn_many(count, [](std::size_t i) { return std::tuple{Precise{0, 0, static_cast<double>(i)}}; });
    std::map<double, Triple> pulled;
    world.each([&](const Precise& at, NeighborForce<Pairs, Unit> force) {
        if (triple_of(*force) != Triple{}) {
            pulled[at.z] = triple_of(*force);
        }
    });
    CHECK((pulled == std::map<double, Triple>{{0, {0, 0, 1}}, {count - 1, {0, 0, -1}}}));
}

TEST_CASE("forces have the same bits under any settings, after a reload, and from a copy of the list") {
    const auto hash_after_steps = [](const Settings& settings, const std::function<void(World&)>& between) {
        Random random(2, "gas");
        World world;
        world.insert_resource(Pairs({.cutoff = 1.5, .skin = 0.3, .box = {16, 16, 16}}));
        for (int i = 0; i < 3500; ++i) {
            world.spawn(Precise{random.uniform(0.0, 16.0), random.uniform(0.0, 16.0), random.uniform(0.0, 16.0)},
                        Pull{});
        }
        Schedule schedule(settings);
        schedule.add("pull", store_pull<Pairs, Soft>);
        schedule.add("move", [](Precise& at, const Pull& pull) {
            at = {at.x + (pull.x / 200), at.y + (pull.y / 200), at.z + (pull.z / 200)};
        });
        for (int step = 0; step < 8; ++step) {
            schedule.run(world);
            between(world);
        }
        const std::uint64_t builds = world.resource<Pairs>().builds();
        CHECK((builds > 1 && builds < 8));
        return world.hash();
    };
    const std::uint64_t expected = hash_after_steps({.threads = 1}, [](World&) {});
    for (const Settings& settings : test::varied_settings()) {
        INFO(test::describe(settings));
        CHECK(hash_after_steps(settings, [](World&) {}) == expected);
    }
    CHECK(hash_after_steps({.threads = 2}, test::reload) == expected);
    CHECK(hash_after_steps({.threads = 2},
                           [](World& world) { world.insert_resource(Pairs(world.resource<Pairs>())); }) == expected);
}

TEST_CASE("a law sees no distance past the cutoff, may throw, and must be there if it has members") {
    World world;
    world.insert_resource(Pairs({.cutoff = 2, .skin = 1}));
    const Entity first = world.spawn(Precise{0, 0, 0}, Pull{});
    const Entity second = world.spawn(Precise{0.5, 0, 0}, Pull{});
    world.spawn(Precise{0, 2.5, 0}, Pull{});
    CHECK_REFUSED(world.each(store_pull<Pairs, Spring>), "no resource", "Spring");
    CHECK_REFUSED(world.each(store_pull<Pairs, Fussy>), "out of range");
    world.insert(second, Precise{1.5, 0, 0});
    world.each(store_pull<Pairs, Fussy>);
    CHECK(triple_of(world.get<Pull>(first)) == Triple{3.375, 0, 0});
    CHECK_REFUSED(world.each([](NeighborForce<Pairs, Unit>, Neighbors<Pairs>) {}), "two parameters", "NeighborList");

    CHECK_REFUSED(NeighborList<Flat>({.cutoff = 2, .box = {10, 10, 1}}), "side along z is 1", "two axes");
}

} // namespace forces
