#include "bench/report.hpp"

#include "bench/pinned_thread.hpp"

#include <shoal/kernel/simd.hpp>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>

namespace shoal::bench {
namespace {

// Many short rounds see through a shared machine's changes of speed better than a few long ones.
constexpr std::size_t most_rounds = 25;
constexpr double seconds_per_turn = 0.04;
// These keep the report short on a slow machine.
constexpr std::size_t fewest_rounds = 3;
constexpr std::chrono::seconds time_per_contest{12};

/// Seconds per step in each round, by side.
using Times = std::map<std::string, std::vector<double>>;

std::size_t round_count(const Times& times) { return times.begin()->second.size(); }

class TimeCollector final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            times[run.run_name.function_name].push_back(run.real_accumulated_time /
                                                        static_cast<double>(run.iterations));
        }
    }

    Times times;
};

double time_one_step(const Side& side) {
    if (side.self_timed_step) {
        return side.self_timed_step();
    }
    side.prepare();
    const auto start = std::chrono::steady_clock::now();
    side.step();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool is_timed_singly(const Side& side) { return side.prepare || side.self_timed_step; }

auto* register_side(const std::string& name, const Side& side) {
    if (is_timed_singly(side)) {
        const auto measure_steps_alone = [side](benchmark::State& state) {
            const PinnedThread pinned(side.core);
            for ([[maybe_unused]] const auto iteration : state) {
                state.SetIterationTime(time_one_step(side));
            }
        };
        return benchmark::RegisterBenchmark(name.c_str(), measure_steps_alone)->UseManualTime();
    }
    const auto measure = [step = side.step, core = side.core](benchmark::State& state) {
        const PinnedThread pinned(core);
        for ([[maybe_unused]] const auto iteration : state) {
            step();
            benchmark::ClobberMemory();
        }
    };
    return benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime();
}

std::vector<Side> sides_of(const Contest& contest) {
    std::vector<Side> sides = contest.above;
    sides.insert(sides.end(), contest.below.begin(), contest.below.end());
    sides.insert(sides.end(), contest.controls.begin(), contest.controls.end());
    return sides;
}

Times time_in_alternation(const Contest& contest) {
    const auto deadline = std::chrono::steady_clock::now() + time_per_contest;
    // A median needs an odd number.
    const auto suffice = [&](std::size_t rounds) {
        return rounds >= fewest_rounds && rounds % 2 == 1 && std::chrono::steady_clock::now() > deadline;
    };
    TimeCollector collector;
    for (std::size_t rounds = 0; rounds < most_rounds && !suffice(rounds); ++rounds) {
        for (const Side& side : sides_of(contest)) {
            register_side(side.name, side)->MinTime(is_timed_singly(side) ? seconds_per_turn / 4 : seconds_per_turn);
        }
        benchmark::RunSpecifiedBenchmarks(&collector, "all");
        benchmark::ClearRegisteredBenchmarks();
    }
    return collector.times;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// The slowest over the fastest. Each time is taken relative to its round's median, which removes the machine's drifts.
double spread(const std::vector<Side>& sides, const Times& times) {
    std::vector<std::vector<double>> shares(sides.size());
    for (std::size_t round = 0; round < round_count(times); ++round) {
        std::vector<double> in_round;
        std::ranges::transform(sides, std::back_inserter(in_round),
                               [&](const Side& side) { return times.at(side.name).at(round); });
        for (std::size_t i = 0; i < sides.size(); ++i) {
            shares[i].push_back(in_round[i] / median(in_round));
        }
    }
    const auto [fastest, slowest] = std::ranges::minmax(shares, {}, median);
    return median(slowest) / median(fastest);
}

/// Each round's sides ran back to back, so their ratio is free of the machine's slower drifts.
double median_ratio(const Contest& contest, const Times& times) {
    std::vector<double> ratios;
    for (std::size_t round = 0; round < round_count(times); ++round) {
        const auto time_of = [&](const Side& side) { return times.at(side.name).at(round); };
        const auto fastest = [&](const std::vector<Side>& sides) {
            return time_of(*std::ranges::min_element(sides, {}, time_of));
        };
        const auto at_mean_speed = [&](const std::vector<Side>& sides) {
            const auto speed_of = [&](const Side& side) { return 1 / time_of(side); };
            return static_cast<double>(sides.size()) /
                   std::transform_reduce(sides.begin(), sides.end(), 0.0, std::plus{}, speed_of);
        };
        const double above = contest.averages_above ? at_mean_speed(contest.above) : fastest(contest.above);
        ratios.push_back(above / fastest(contest.below));
    }
    return median(ratios);
}

Reading hold(const Contest& contest) {
    const Times times = time_in_alternation(contest);
    Reading reading{contest.above.empty() ? spread(contest.below, times) : median_ratio(contest, times), {}};
    for (const Side& side : sides_of(contest)) {
        reading.details += fmt::format("{} {:.2f}, ", side.name, median(times.at(side.name)) * 1e9 / contest.units);
    }
    reading.details += "ns per " + contest.unit;
    return reading;
}

void print_row(const Target& target, const Reading& reading) {
    const bool is_upper_bound = target.goal == Goal::at_most;
    const bool is_met = is_upper_bound ? reading.value <= target.bound : reading.value >= target.bound;
    fmt::print("{:<19} {:<44} {} {:<5} {:>8.2f} {:<7} {}\n", target.name, target.ratio,
               is_upper_bound ? "<=" : ">=", target.bound, reading.value, is_met ? "met" : "MISSED", reading.details);
    std::fflush(stdout);
}

} // namespace

void register_sides(const Target& target) {
    if (target.make == nullptr) {
        return;
    }
    for (const Side& side : sides_of(target.make())) {
        register_side(target.name + '/' + side.name, side);
    }
}

void report(std::span<const Target> targets, bool as_json) {
    if (!as_json) {
        fmt::print("SIMD: {}. Medians of {} to {} rounds.\n{:<19} {:<44} {:<8} {:>8}\n", to_string(compiled_simd),
                   fewest_rounds, most_rounds, "name", "ratio", "target", "measured");
    }
    nlohmann::ordered_json ratios = nlohmann::ordered_json::object();
    for (const Target& target : targets) {
        const Reading reading = target.make != nullptr ? hold(target.make()) : target.read();
        ratios[target.name] = reading.value;
        if (!as_json) {
            print_row(target, reading);
        }
    }
    if (as_json) {
        fmt::print("{}\n", ratios.dump());
    }
}

} // namespace shoal::bench
