// What the scheduler itself costs for each system, and how well it shares independent systems out.

#include "features/rows.hpp"
#include "timing/simulation.hpp"
#include "timing/timer.hpp"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <deque>
#include <memory>

namespace shoal::bench::features {
namespace {

struct Counter {
    std::uint32_t value;
};
SHOAL_FIELDS(Counter, value);

using Signal = tbb::flow::continue_msg;

/// A chain of nodes that do nothing, on one thread. oneTBB runs each straight after the last.
template <std::derived_from<tbb::flow::graph_node> Node>
class EmptyGraph {
public:
    explicit EmptyGraph(std::size_t node_count) {
        arena_.execute([this] { graph_.reset(); });
        for (std::size_t i = 0; i < node_count; ++i) {
            nodes_.emplace_back(graph_, [](const Signal&) noexcept { return Signal{}; });
            if (i > 0) {
                tbb::flow::make_edge(nodes_[i - 1], nodes_[i]);
            }
        }
    }

    void step() {
        arena_.execute([this] {
            nodes_.front().try_put({});
            graph_.wait_for_all();
        });
    }

private:
    tbb::task_arena arena_{1};
    tbb::flow::graph graph_;
    std::deque<Node> nodes_;
};

template <std::derived_from<tbb::flow::graph_node> Node>
Side node_side(const std::string& name, std::size_t node_count) {
    return {name, [graph = std::make_shared<EmptyGraph<Node>>(node_count)] { graph->step(); }};
}

/// With fusion off, each system is a node of its own in the task graph.
Comparison system_overhead() {
    constexpr std::uint32_t systems = 200;
    const auto shoal = std::make_shared<Simulation>(Settings{.threads = 1, .fusion = false});
    shoal->world.spawn_many(16, [](std::size_t) { return std::tuple{Counter{0}}; });
    for (std::uint32_t i = 0; i < systems; ++i) {
        shoal->schedule.add("count " + std::to_string(i), [](Counter& counter) { ++counter.value; });
    }
    shoal->step();
    std::uint32_t total = 0;
    shoal->world.each([&total](const Counter& counter) { total += counter.value; });
    require_agreement(total == 16 * systems, "the systems and their count");

    return {{{"shoal", [shoal] { shoal->step(); }}},
            {node_side<tbb::flow::continue_node<Signal>>("node", systems),
             node_side<tbb::flow::continue_node<Signal, tbb::flow::lightweight>>("lightweight-node", systems)},
            systems,
            "system"};
}

std::uint64_t churn(std::uint64_t state, std::size_t rounds) {
    for (std::size_t round = 0; round < rounds; ++round) {
        state = ((state ^ (state >> 29U)) * 0xD1B5'4A32'D192'ED03ULL) + round;
    }
    return state;
}

/// How many rounds of `churn` take this long on this machine.
std::size_t rounds_in(double seconds) {
    constexpr std::size_t trial_rounds = 2'000'000;
    double best = INFINITY;
    for (int trial = 0; trial < 5; ++trial) {
        volatile std::uint64_t state = 1;
        best = std::min(best, seconds_taken_by([&state] { state = churn(state, trial_rounds); }));
    }
    return static_cast<std::size_t>(trial_rounds * seconds / best);
}

/// Each system has a result of its own, on its own cache line.
struct Churners : Simulation {
    struct alignas(64) Result {
        std::uint64_t state = 0;

        friend bool operator==(const Result&, const Result&) = default;
    };

    std::array<Result, 64> results;

    Churners(std::size_t threads, std::size_t rounds) : Simulation(Settings{.threads = threads}) {
        for (std::size_t i = 0; i < results.size(); ++i) {
            schedule.add("churn " + std::to_string(i),
                         [&state = results[i].state, i, rounds] { state = churn(state + i, rounds); });
        }
        step();
    }
};

Comparison graph_on_threads() {
    const std::size_t rounds = rounds_in(20e-6);
    const Churners expected(1, rounds);
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto churners = std::make_shared<Churners>(threads, rounds);
        require_agreement(churners->results == expected.results, "one thread and two");
        return Side{name, [churners] { churners->step(); }};
    };
    return one_thread_over_two(side_on, static_cast<double>(expected.results.size()), "system");
}

} // namespace

std::vector<Row> scheduling_rows() {
    return {
        {"system-overhead", "Shoal per system / an empty flow-graph node", at_most(1.3), system_overhead},
        {"graph-threads", "one thread / two", at_least(1.5), graph_on_threads},
    };
}

} // namespace shoal::bench::features
