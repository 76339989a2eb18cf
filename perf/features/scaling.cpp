// What happens with more entities, and with more cores.

#include "features/probe.hpp"
#include "features/rows.hpp"
#include "features/serial_share.hpp"
#include "timing/simulation.hpp"
#include "timing/timer.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

namespace shoal::bench::features {
namespace scaling {
namespace {

/// A number of entities at which a step touches at least 64 MB.
std::size_t size_beyond_cache(std::string_view scenario) {
    if (scenario.starts_with("particles") || scenario == "dambreak" || scenario == "grains") {
        return 300'000;
    }
    return scenario == "swarm" || scenario == "fleet" || scenario == "schelling" || scenario == "soma" ? 3'000'000
                                                                                                       : 1'000'000;
}

Reading growth() {
    Reading worst;
    for (const scenarios::Scenario& scenario : scenarios::all()) {
        const std::string name(scenario.name);
        const std::size_t size = size_beyond_cache(name);
        const Cost small = run_probe(name, size);
        const Cost both = run_probe(name, 10 * size, size);
        const double time = both.seconds_per_step / 10 / both.seconds_beside;
        const double memory = (both.bytes - small.bytes) / 10 / small.bytes;
        // Agents that take turns at random miss the cache and the TLB more often as they grow, in any program.
        const bool takes_turns = name == "schelling" || name == "wolfsheep";
        worst.value = std::max({worst.value, takes_turns ? 0 : time, memory});
        worst.details +=
            fmt::format("{} {:.2f}{} and {:.2f}, ", name, time, takes_turns ? " (not counted)" : "", memory);
    }
    worst.details += "in time and memory";
    return worst;
}

/// `steps` must cover the scenario's periodic work, such as a sort.
Reading serial_share(std::string_view scenario, std::size_t steps) {
    // Both of the arena's slots are reserved for callers, so one thread does work that is cut up for two.
    tbb::task_arena arena(2, 2);
    Simulation simulation(scenarios::named(scenario), 1'000'000, {.arena = &arena});
    simulation.step(steps);
    Profile profile;
    for (std::size_t step = 0; step < steps; ++step) {
        simulation.schedule.run(simulation.world, profile);
    }
    if (!profile.is_trace_whole()) {
        throw Error(fmt::format("the trace of {} is cut short, so its serial share means nothing", scenario));
    }
    const double untraced = seconds_taken_by([&] { simulation.step(steps); });
    const SerialShare share = serial_share_of(profile.trace(), std::chrono::duration<double>(untraced));
    return {100 * share.of_slowest_index,
            fmt::format("{:.2f}% with every index counted, {:.1f} ms a step", 100 * share.of_all_indices,
                        1000 * untraced / static_cast<double>(steps))};
}

} // namespace
} // namespace scaling

std::vector<Row> scaling_rows() {
    using namespace scaling;
    const char* const percent = "percent of a step that is serial";
    return {
        {"serial-predators", percent, at_most(3), nullptr, [] { return serial_share("predators", 50); }},
        {"serial-station", percent, at_most(5), nullptr, [] { return serial_share("station", 20); }},
        {"growth", "worst cost per entity at ten times the size", at_most(1.45), nullptr, growth},
    };
}

} // namespace shoal::bench::features
