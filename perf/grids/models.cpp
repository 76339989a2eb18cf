#include "grids/rows.hpp"
#include "peers/plain_schelling.hpp"
#include "peers/plain_soma.hpp"
#include "peers/plain_wolfsheep.hpp"
#include "scenarios/schelling.hpp"
#include "scenarios/wolfsheep.hpp"
#include "timing/stretch.hpp"

namespace shoal::bench::grids {
namespace {

/// The sides draw different random numbers, so each call runs the same few seeds and their means are compared.
constexpr int seeds = 8;

double mean_over_seeds(const std::invocable<std::uint64_t> auto& run) {
    double sum = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        sum += run(seed);
    }
    return sum / seeds;
}

World from_scratch(void (*populate)(World&, std::size_t), void (*add_systems)(Schedule&), std::size_t entities,
                   std::uint64_t seed, int steps) {
    World world(seed);
    populate(world, entities);
    return after_steps(Running(std::move(world), add_systems), steps).world;
}

/// Both sides run a model from its start, and return a statistic of its end.
Comparison whole_runs(const auto& plain, const auto& shoal, double tolerance) {
    const double expected = mean_over_seeds(plain);
    require_close({mean_over_seeds(shoal)}, {expected}, tolerance * expected, "the two models' statistics");
    const auto sink = std::make_shared<double>();
    return {{{"plain", [=] { *sink = mean_over_seeds(plain); }}},
            {{"shoal", [=] { *sink = mean_over_seeds(shoal); }}},
            seeds,
            "run"};
}

Comparison segregation() {
    using namespace scenarios::schelling;
    constexpr std::size_t agents = 8000;
    constexpr int steps = 20;
    const auto shoal = [](std::uint64_t seed) {
        double alike = 0;
        World world = from_scratch(populate, add_systems, agents, seed, steps);
        world.each([&](const Home& home, const Group& group, const Town& town) {
            alike += town.count_around(home, nearby, group);
        });
        return alike / agents;
    };
    return whole_runs(
        [](std::uint64_t seed) { return after_steps(PlainSchelling(100, agents, seed), steps).mean_alike(); }, shoal,
        0.02);
}

Comparison predation() {
    using namespace scenarios::wolfsheep;
    constexpr int steps = 100;
    return whole_runs(
        [](std::uint64_t seed) { return after_steps(PlainWolfSheep(100, 1000, 500, seed), steps).count(false); },
        [](std::uint64_t seed) {
            return static_cast<double>(from_scratch(populate, add_systems, 1500, seed, steps).count<Sheep>());
        },
        0.1);
}

struct BothKinds {
    void step() {
        red.step();
        blue.step();
    }

    PlainSoma red;
    PlainSoma blue;
};

Comparison clustering() {
    using namespace scenarios::soma;
    constexpr std::size_t cells = 200'000;
    constexpr int steps = 100;
    World world(1);
    populate(world, cells);
    const BothKinds theirs{{world, Red{}}, {world, Blue{}}};
    const Running ours(std::move(world), add_systems);
    std::vector<float> ends;
    after_steps(ours, 10).world.each([&](const Position& p, With<Blue>) { ends.push_back(p.x); });
    std::vector<float> expected = after_steps(theirs, 10).blue.x;
    std::ranges::sort(ends);
    std::ranges::sort(expected);
    require_agreement(ends == expected, "the two sides' cells");
    return {
        {stretch_side("plain", theirs, steps)}, {stretch_side("shoal", ours, steps)}, cells * steps, "cell and step"};
}

Comparison clustering_on_threads() {
    using namespace scenarios::soma;
    constexpr std::size_t cells = 2'000'000;
    constexpr int steps = 100; // As many as lie between two sorts.
    World world(1);
    populate(world, cells);
    ExpectedChecksum hash;
    return one_thread_over_two(
        [&](const std::string& name, std::size_t threads) {
            const Running start(world, add_systems, threads);
            check_side(name, hash, after_steps(start, 2).world.hash());
            return stretch_side(name, start, steps);
        },
        cells * steps, "cell and step");
}

} // namespace

std::vector<Row> model_rows() {
    const std::string over_plain = "plain C++ / Shoal";
    return {{"schelling", over_plain, floor_and_goal(0.8, 1.5), segregation},
            {"wolfsheep", over_plain, floor_and_goal(0.6, 1.2), predation},
            {"soma", over_plain, floor_and_goal(1, 2), clustering},
            {"soma-threads", "one thread / two", floor_and_goal(1.5, 1.9), clustering_on_threads}};
}

} // namespace shoal::bench::grids
