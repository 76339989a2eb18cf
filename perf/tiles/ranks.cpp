#include "peers/lammps.hpp"
#include "tiles/rows.hpp"
#include "timing/simulation.hpp"

#include <nlohmann/json.hpp>

namespace shoal::bench::tiles {
namespace ranks {
namespace {

constexpr std::size_t atoms = 256'000;
constexpr int melt_steps = 100;

/// Each timing covers 20 steps, so that it has its share of sorts, migrations and builds of lists.
Comparison against_one_world(const std::string& name, std::size_t entities, std::array<std::uint32_t, 3> counts) {
    constexpr std::size_t steps = 20;
    const scenarios::Scenario& scenario = scenarios::named(name);
    const Settings settings{.threads = 1};
    const auto whole = std::make_shared<Simulation>(scenario, entities);
    const auto tiled =
        std::make_shared<TiledWorld>([&](World& world) { scenario.populate(world, entities); }, scenario.add_systems,
                                     TileOptions{.counts = counts, .seed = 1, .settings = settings});
    const auto step_whole = [whole] { whole->step(steps); };
    const auto step_tiled = [tiled] {
        for (std::size_t step = 0; step < steps; ++step) {
            tiled->step();
        }
    };
    step_whole();
    step_tiled();
    const harness::Statistics expected = scenario.measure(whole->world, settings);
    const auto is_close = [](const auto& a, const auto& b) {
        return std::abs(a.second - b.second) <= 1e-3 * std::abs(a.second);
    };
    require_agreement(std::ranges::equal(expected, scenario.measure(harness::Survey(*tiled)), is_close),
                      "tiles and one world");
    return {
        {{"one-world", step_whole}}, {{"tiles", step_tiled}}, static_cast<double>(entities * steps), "entity and step"};
}

/// Open MPI refuses root without these, and the ranks stay on loopback.
std::string launcher(int count) {
    return fmt::format("OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader "
                       "OMPI_MCA_oob_tcp_if_include=lo {} -n {} --bind-to hwthread --map-by hwthread",
                       shell_word(SHOAL_MPIEXEC), count);
}

nlohmann::json melt_on(int count) {
    return nlohmann::json::parse(
        output_of(fmt::format("{} {} run particles --entities {} --steps {} --tiles 2,2,2 --threads 1 --json",
                              launcher(count), shell_word(SHOAL_COMMAND), atoms, melt_steps)));
}

Side side_on(int count) {
    return {.name = fmt::format("shoal-on-{}", count), .step = {}, .self_timed_step = [count] {
                return melt_on(count)["seconds"].get<double>();
            }};
}

Comparison against_one_rank() {
    require_agreement(melt_on(1)["hash"] == melt_on(2)["hash"], "one rank and two");
    return {{side_on(1)}, {side_on(2)}, atoms * melt_steps, "atom and step"};
}

Comparison against_lammps() {
    return {lammps_melts(scenarios::particles::fcc_lattice(atoms, 1), melt_steps,
                         melt_on(2)["pair_energy"].get<double>() / atoms, launcher(2)),
            {side_on(2)},
            atoms * melt_steps,
            "atom and step"};
}

} // namespace
} // namespace ranks

std::vector<Row> rank_rows() {
    const bool has_ranks = std::filesystem::is_regular_file(SHOAL_MPIEXEC);
    return {{"tiles-2d", "one world / tiles", floor_and_goal(0.8, 0.95),
             [] { return ranks::against_one_world("flock", 1'000'000, {4, 4, 1}); }},
            {"tiles-3d", "one world / tiles", floor_and_goal(0.6, 0.85),
             [] { return ranks::against_one_world("particles", ranks::atoms, {2, 2, 2}); }},
            {"ranks", "one rank / two", floor_and_goal(1.6, 1.9), has_ranks ? ranks::against_one_rank : nullptr},
            {"melt-ranks", "LAMMPS / Shoal", floor_and_goal(1.5, 3),
             has_ranks && has_lammps() ? ranks::against_lammps : nullptr}};
}

} // namespace shoal::bench::tiles
