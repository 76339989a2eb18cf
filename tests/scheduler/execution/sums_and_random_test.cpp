#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/scheduler.hpp>

#include <numeric>
#include <set>

using namespace shoal;
using namespace test;

namespace {

struct Term {
    double x;
};
SHOAL_FIELDS(Term, x);
struct RowSum {
    double value;
};
SHOAL_FIELDS(RowSum, value);
struct LanesSum {
    double value;
};
SHOAL_FIELDS(LanesSum, value);

struct Highest {
    double value = -INFINITY;
    void merge(const Highest& other) { value = std::max(value, other.value); }
};
SHOAL_FIELDS(Highest, value);

/// The documented pattern: each block is folded in halves, and the blocks are added in pairs.
double sum_by_blocks(std::vector<double> terms) {
    terms.resize(std::bit_ceil(std::max<std::size_t>(terms.size(), 256)));
    std::vector<double> sums;
    for (std::size_t block = 0; block < terms.size(); block += 256) {
        for (std::size_t half = 128; half > 0; half /= 2) {
            for (std::size_t i = block; i < block + half; ++i) {
                terms[i] += terms[i + half];
            }
        }
        sums.push_back(terms[block]);
    }
    for (; sums.size() > 1; sums.resize(sums.size() / 2)) {
        for (std::size_t i = 0; i < sums.size() / 2; ++i) {
            sums[i] = sums[2 * i] + sums[(2 * i) + 1];
        }
    }
    return sums.front();
}

} // namespace

TEST_CASE("a sum has the same bits in each form and under any settings") {
    const std::size_t count = GENERATE(0, 1, 13, 257, 10'003);
    Random random(count, "terms");
    std::vector<double> terms(count);
    std::ranges::generate(terms, [&] { return -std::exp(random.uniform(-9.0, 9.0)); });
    World start;
    start.spawn_many(count, [&](std::size_t i) { return std::tuple{Term{terms[i]}}; });

    std::set<double> loop_sums;
    for (const Settings& settings : varied_settings()) {
        CAPTURE(count, describe(settings));
        World world = start;
        Schedule schedule(settings);
        schedule.add("rows", [](const Term& p, Reduce<RowSum> sum) { sum.add({p.x}); });
        schedule.add("lanes", [](const Lanes<Term>& p, ReduceLanes<LanesSum> sum, ReduceLanes<Highest> highest) {
            sum.add({{p.x}});
            highest.add({{p.x}});
        });
        schedule.add("loop", [&](ParallelFor parallel) {
            loop_sums.insert(parallel.sum(count, [&](std::size_t i) { return terms[i]; }));
        });
        schedule.run(world);
        schedule.run(world); // Replaces the totals rather than adding to them.
        CHECK(world.resource<RowSum>().value == sum_by_blocks(terms));
        CHECK(world.resource<LanesSum>().value == sum_by_blocks(terms));
        CHECK(world.resource<Highest>().value == (count == 0 ? -INFINITY : std::ranges::max(terms)));
    }
    REQUIRE(loop_sums.size() == 1);
    CHECK(*loop_sums.begin() == Approx(std::accumulate(terms.begin(), terms.end(), 0.0)).epsilon(1e-12));
}

TEST_CASE("an entity draws the same numbers in each form, wherever its row is") {
    World start(9);
    start.spawn_many(523, [](std::size_t i) { return std::tuple_cat(numbered(i), std::tuple{Position{}}); });
    const auto hash_after = [](World world, auto body) {
        Schedule schedule;
        schedule.add("draw", body);
        schedule.run(world);
        schedule.run(world);
        return world.hash();
    };
    const auto in_rows = [](Position& p, Random& random) { p = {random.uniform(), random.uniform(), p.x}; };
    const auto in_lanes = [](Lanes<Position>& p, RandomLanes<float> random) {
        p = {{random.uniform(), random.uniform(), p.x}};
    };
    const auto in_chunks = [](Columns<Position> p, std::span<const Entity> entities, Random streams) {
        for (std::size_t i = 0; i < entities.size(); ++i) {
            Random random = streams.keyed(entities[i]);
            p.z[i] = std::exchange(p.x[i], random.uniform());
            p.y[i] = random.uniform();
        }
    };
    World shuffled = start;
    shuffled.sort_rows<Number>([](const Number& number) { return number.value % 7; });

    const std::uint64_t expected = hash_after(start, in_rows);
    CHECK(hash_after(start, in_lanes) == expected);
    CHECK(hash_after(start, in_chunks) == expected);
    CHECK(hash_after(shuffled, in_rows) == expected);
}

TEST_CASE("draws differ by seed, system, run and entity") {
    std::set<std::uint64_t> draws;
    for (const std::uint64_t seed : {1, 2}) {
        World world(seed);
        world.spawn_many(3, numbered);
        Schedule schedule(Settings{.threads = 1});
        for (const char* name : {"a", "b"}) {
            schedule.add(name, [&](Entity, Random random) { draws.insert(random.bits()); });
        }
        schedule.add("once", [&](Random random) { draws.insert(random.bits()); });
        schedule.run(world);
        schedule.run(world);
    }
    CHECK(draws.size() == 28);
}

TEST_CASE("systems of one name draw apart in schedules of different names") {
    World world;
    world.spawn(Number{});
    std::set<std::uint64_t> draws;
    for (const char* name : {"main", "physics", "weather"}) {
        Schedule schedule(name);
        schedule.add("jitter", [&](Entity, Random random) { draws.insert(random.bits()); });
        schedule.run(world);
    }
    CHECK(draws.size() == 3);
}

TEST_CASE("a generator in a component carries on in a copy and a snapshot") {
    struct Dice {
        Random random{1, "dice"};
    };
    World world = world_with(Dice{});
    const auto roll = [](World& in) {
        std::uint64_t bits = 0;
        in.each([&](Dice& dice) { bits = dice.random.bits(); });
        return bits;
    };
    const std::uint64_t first = roll(world);
    World copy = world;
    reload(world);
    const std::uint64_t second = roll(world);
    CHECK(second != first);
    CHECK(roll(copy) == second);
}
