#include "first_error.hpp"
#include "threads.hpp"

#include <oneapi/tbb/flow_graph.h>

#include <deque>

namespace shoal::detail {

struct TaskGraph::Flow {
    using Signal = tbb::flow::continue_msg;

    std::function<void(std::size_t)> run_node;
    FirstError error;
    tbb::task_group_context context{tbb::task_group_context::isolated, tbb::task_group_context::fp_settings};
    tbb::flow::graph graph{context};
    tbb::flow::broadcast_node<Signal> start{graph};
    std::deque<tbb::flow::continue_node<Signal>> nodes;

    void add_node(const std::vector<std::size_t>& predecessors) {
        auto& node = nodes.emplace_back(graph, [this, index = nodes.size()](const Signal&) {
            error.guard(index, [&] { run_node(index); });
            return Signal{};
        });
        if (predecessors.empty()) {
            tbb::flow::make_edge(start, node);
        }
        for (const std::size_t predecessor : predecessors) {
            tbb::flow::make_edge(nodes[predecessor], node);
        }
    }
};

TaskGraph::TaskGraph(const Arena& arena, const Predecessors& predecessors, std::function<void(std::size_t)> run_node)
    : arena_(arena) {
    // A flow graph belongs to the arena in which it is made.
    arena_.enter([&] { flow_ = std::make_unique<Flow>(); });
    flow_->run_node = std::move(run_node);
    for (const std::vector<std::size_t>& waits_for : predecessors) {
        flow_->add_node(waits_for);
    }
}

TaskGraph::~TaskGraph() = default;

void TaskGraph::run() {
    arena_.enter([&] {
        flow_->context.capture_fp_settings();
        flow_->start.try_put({});
        flow_->graph.wait_for_all();
    });
    flow_->error.rethrow();
}

} // namespace shoal::detail
