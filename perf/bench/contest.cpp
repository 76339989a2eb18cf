#include "bench/contest.hpp"

#include "bench/pinned_thread.hpp"

#include <shoal/kernel/error.hpp>

#include <benchmark/benchmark.h>

#include <chrono>
#include <future>

namespace shoal::bench {
namespace {

/// Both at once, each on its core. That is two steps' work, so half of the time counts.
Side side_by_side(const std::string& name, const Side& first, const Side& second) {
    const auto step_on_core = [](const Side& side) {
        const PinnedThread pinned(side.core);
        side.step();
    };
    const auto step_both = [=] {
        const auto start = std::chrono::steady_clock::now();
        auto other = std::async(std::launch::async, step_on_core, std::cref(second));
        step_on_core(first);
        other.get();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / 2;
    };
    return {.name = name, .step = {}, .self_timed_step = step_both};
}

} // namespace

Side checked_side(const std::string& name, std::optional<std::uint64_t>& expected,
                  const std::function<std::uint64_t()>& work) {
    const std::uint64_t checksum = work();
    require_agreement(checksum != 0, name + " and what was expected of it");
    require_same(expected, checksum, name + " and the other sides");
    return {name, [work] { benchmark::DoNotOptimize(work()); }};
}

Contest one_thread_over_two(const std::function<Side(const std::string&, std::size_t)>& side_on_threads, double units,
                            const std::string& unit) {
    const auto on_core = [&](const std::string& name, std::size_t core) {
        Side side = side_on_threads(name, 1);
        side.core = core;
        return side;
    };
    // The control has sides of its own, or those of one thread would get further in a simulation than that of two.
    return {.above = {on_core("1-thread", 0), on_core("other-core", 1)},
            .below = {side_on_threads("2-threads", 2)},
            .units = units,
            .unit = unit,
            .controls = {side_by_side("2-apart", on_core("2-apart", 0), on_core("2-apart", 1))},
            .averages_above = true};
}

void require_agreement(bool results_agree, const std::string& sides) {
    if (!results_agree) {
        throw Error(sides + " gave different results, so their times mean nothing");
    }
}

void require_same(std::optional<std::uint64_t>& expected, std::uint64_t checksum, const std::string& sides) {
    require_agreement(checksum == expected.value_or(checksum), sides);
    expected = checksum;
}

} // namespace shoal::bench
