#include "timing/report.hpp"

#include "timing/pinned_thread.hpp"
#include "timing/timer.hpp"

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

constexpr double seconds_per_turn = 0.04;
// A slow comparison stops once it has had both of these, which keeps the report short.
constexpr std::size_t fewest_rounds = 3;
constexpr std::chrono::seconds time_per_comparison{12};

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
    return seconds_taken_by(side.step);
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
    const auto measure_steps = [step = side.step, core = side.core](benchmark::State& state) {
        const PinnedThread pinned(core);
        for ([[maybe_unused]] const auto iteration : state) {
            step();
            benchmark::ClobberMemory();
        }
    };
    return benchmark::RegisterBenchmark(name.c_str(), measure_steps)->UseRealTime();
}

std::vector<Side> sides_of(const Comparison& comparison) {
    std::vector<Side> sides = comparison.numerator;
    sides.insert(sides.end(), comparison.denominator.begin(), comparison.denominator.end());
    return sides;
}

Times time_in_alternation(const Comparison& comparison, std::size_t most_rounds) {
    const auto deadline = std::chrono::steady_clock::now() + time_per_comparison;
    // An odd number of rounds has a middle one.
    const auto suffice = [&](std::size_t rounds) {
        return rounds >= fewest_rounds && rounds % 2 == 1 && std::chrono::steady_clock::now() > deadline;
    };
    TimeCollector collector;
    for (std::size_t rounds = 0; rounds < most_rounds && !suffice(rounds); ++rounds) {
        for (const Side& side : sides_of(comparison)) {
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
double median_ratio(const Comparison& comparison, const Times& times) {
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
        const double numerator =
            comparison.averages_numerator ? at_mean_speed(comparison.numerator) : fastest(comparison.numerator);
        ratios.push_back(numerator / fastest(comparison.denominator));
    }
    return median(ratios);
}

Reading measure(const Comparison& comparison, std::size_t most_rounds) {
    const Times times = time_in_alternation(comparison, most_rounds);
    Reading reading{
        comparison.numerator.empty() ? spread(comparison.denominator, times) : median_ratio(comparison, times), {}};
    for (const Side& side : sides_of(comparison)) {
        reading.details += fmt::format("{} {:.2f}, ", side.name, median(times.at(side.name)) * 1e9 / comparison.units);
    }
    reading.details += "ns per " + comparison.unit;
    return reading;
}

constexpr std::string_view row_format = "{:<19} {:<44} {:<8} {:<5} {:>8} {:<7} {}\n";

void print_row(const Row& row, const Reading& reading) {
    const Limit& limit = row.limit;
    fmt::print(row_format, row.name, row.figure, fmt::format("{} {}", limit.is_upper ? "<=" : ">=", limit.value),
               limit.goal ? fmt::to_string(*limit.goal) : "", fmt::format("{:.2f}", reading.value),
               limit.is_met_by(reading.value) ? "met" : "MISSED", reading.details);
    std::fflush(stdout);
}

} // namespace

void register_sides(const Row& row) {
    if (row.compare == nullptr) {
        return;
    }
    for (const Side& side : sides_of(row.compare())) {
        register_side(row.name + '/' + side.name, side);
    }
}

void report(std::span<const Row> rows, const ReportOptions& options) {
    if (!options.as_json) {
        fmt::print("SIMD: {}. Medians of up to {} rounds.\n", to_string(compiled_simd), options.most_rounds);
        fmt::print(row_format, "name", "figure", "limit", "goal", "measured", "", "details");
    }
    nlohmann::ordered_json ratios = nlohmann::ordered_json::object();
    for (const Row& row : rows) {
        const Reading reading = row.compare != nullptr ? measure(row.compare(), options.most_rounds) : row.read();
        ratios[row.name] = reading.value;
        if (!options.as_json) {
            print_row(row, reading);
        }
    }
    if (options.as_json) {
        fmt::print("{}\n", ratios.dump());
    }
}

} // namespace shoal::bench
