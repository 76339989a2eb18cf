#include "peers/plain_schelling.hpp"
#include "peers/plain_soma.hpp"
#include "peers/plain_wolfsheep.hpp"
#include "scenarios/scenario.hpp"
#include "support/catch.hpp"
#include "support/steps.hpp"

using namespace shoal;

namespace {

using Figures = std::vector<double>;

World scenario_after(std::string_view name, std::size_t entities, std::uint64_t seed, int steps) {
    World world(seed);
    scenarios::named(name).populate(world, entities);
    Schedule schedule({.threads = 1});
    scenarios::named(name).add_systems(schedule);
    test::run(schedule, world, steps);
    return world;
}

Figures figures_of(std::string_view name, const World& world) {
    Figures figures;
    for (const auto& [column, value] : scenarios::named(name).measure(world, {})) {
        figures.push_back(value);
    }
    return figures;
}

template <class Model>
Model stepped(Model model, int steps) {
    for (; steps > 0; --steps) {
        model.step();
    }
    return model;
}

/// Over 300 seeds, the means of each figure are within four standard errors, and the spreads within a quarter.
void check_same_statistics(const std::array<std::function<Figures(std::uint64_t)>, 2>& models) {
    constexpr int seeds = 300;
    std::array<std::vector<Figures>, 2> runs;
    for (int seed = 0; seed < seeds; ++seed) {
        runs[0].push_back(models[0](seed));
        runs[1].push_back(models[1](seed));
    }
    for (std::size_t figure = 0; figure < runs[0][0].size(); ++figure) {
        const auto moments = [&](const std::vector<Figures>& sample) {
            double mean = 0;
            double square = 0;
            for (const Figures& run : sample) {
                mean += run[figure] / seeds;
                square += run[figure] * run[figure] / seeds;
            }
            return std::pair{mean, std::sqrt(square - (mean * mean))};
        };
        const std::pair ours = moments(runs[0]);
        const std::pair plain = moments(runs[1]);
        CAPTURE(figure, ours.first, plain.first);
        CHECK(std::abs(ours.first - plain.first) < 4 * std::hypot(ours.second, plain.second) / std::sqrt(seeds));
        CHECK(ours.second == Approx(plain.second).epsilon(0.25));
    }
}

} // namespace

TEST_CASE("schelling has the statistics of its plain version") {
    check_same_statistics(
        {[](std::uint64_t seed) {
             return Figures{figures_of("schelling", scenario_after("schelling", 720, seed, 5))[1]};
         },
         [](std::uint64_t seed) { return Figures{stepped(bench::PlainSchelling(30, 720, seed), 5).mean_alike()}; }});
}

TEST_CASE("wolfsheep has the statistics of its plain version") {
    check_same_statistics(
        {[](std::uint64_t seed) { return figures_of("wolfsheep", scenario_after("wolfsheep", 135, seed, 25)); },
         [](std::uint64_t seed) {
             const auto plain = stepped(bench::PlainWolfSheep(30, 90, 45, seed), 25);
             return Figures{plain.count(false), plain.count(true), plain.grown()};
         }});
}

TEST_CASE("soma's cells go where plain loops take them, and cluster by kind") {
    using namespace scenarios::soma;
    constexpr int steps = 110;
    std::vector<float> expected = stepped(bench::PlainSoma(scenario_after("soma", 3000, 1, 0), Red{}), steps).z;
    const World world = scenario_after("soma", 3000, 1, steps);
    std::vector<float> depths;
    world.each([&](const Position& p, With<Red>) { depths.push_back(p.z); });
    std::ranges::sort(expected);
    std::ranges::sort(depths);
    CHECK(depths == expected);
    CHECK(figures_of("soma", world)[0] > 0.7);
}
