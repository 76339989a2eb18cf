// What happens with more entities, and with more cores.

#include "bench/contest.hpp"
#include "bench/probe.hpp"
#include "bench/trace_path.hpp"
#include "scenarios/scenario.hpp"

#include <shoal/scheduler.hpp>

#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

namespace shoal::bench {
namespace scaling {
namespace {

/// What a step of each touches is then at least 64 MB.
std::size_t size_beyond_cache(std::string_view scenario) {
    if (scenario == "particles") {
        return 250'000;
    }
    return scenario == "swarm" || scenario == "fleet" ? 3'000'000 : 1'000'000;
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
        worst.value = std::max({worst.value, time, memory});
        worst.details += fmt::format("{} {:.2f} and {:.2f}, ", name, time, memory);
    }
    worst.details += "in time and memory";
    return worst;
}

template <std::size_t Index>
Reading serial_share() {
    const scenarios::Scenario& scenario = scenarios::all()[Index];
    World world(1);
    // Both places are kept for callers, so one thread does the work that is cut up for two.
    tbb::task_arena arena(2, 2);
    Schedule schedule(Settings{.arena = &arena});
    scenario.populate(world, 1'000'000);
    scenario.add_systems(schedule);
    // `predators` sorts its rows every 50th.
    const int steps = scenario.name == "predators" ? 50 : 20;
    for (int step = 0; step < (scenario.name == "particles" ? 2 : steps); ++step) {
        schedule.run(world);
    }
    Profile profile;
    for (int step = 0; step < steps; ++step) {
        schedule.run(world, profile);
    }
    if (!profile.is_trace_whole()) {
        throw Error(fmt::format("the trace of {} is cut short, so its serial share means nothing", scenario.name));
    }
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
    const std::chrono::duration<double> untraced = std::chrono::steady_clock::now() - start;
    const TracePath path(profile.trace(), untraced);
    return {100 * path.serial_share(),
            fmt::format(
                "{:.2f}% with indices in turn, a step {:.1f} ms and {:.1f} traced, longest path {:.2f}%, predicted "
                "speed-up {:.1f} on 16 cores and {:.1f} on 64",
                100 * path.serial_share_in_turn(), 1000 * untraced.count() / steps, 1000 * profile.seconds() / steps,
                100 * path.longest_path_share(), path.speedup_on(16), path.speedup_on(64))};
}

template <std::size_t... Index>
std::vector<Target> serial_share_targets(std::index_sequence<Index...> /*scenarios*/) {
    return {{"serial-" + std::string(scenarios::all()[Index].name), "percent of a step that is serial", Goal::at_most,
             2, nullptr, serial_share<Index>}...};
}

} // namespace
} // namespace scaling

std::vector<Target> scaling_targets() {
    constexpr std::size_t count = std::tuple_size_v<std::remove_cvref_t<decltype(scenarios::all())>>;
    std::vector<Target> targets = scaling::serial_share_targets(std::make_index_sequence<count>{});
    targets.push_back(
        {"growth", "worst cost per entity at ten times the size", Goal::at_most, 1.3, nullptr, scaling::growth});
    return targets;
}

} // namespace shoal::bench
