#pragma once

// What the scheduler needs from oneTBB. Only executor.cpp and task_graph.cpp include it.

#include "recorder.hpp"

#include <shoal/scheduler/executor.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace shoal::detail {

class Arena {
public:
    explicit Arena(const Settings& settings);
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    [[nodiscard]] static const Arena& of(const Executor& executor) noexcept { return *executor.arena_; }

    [[nodiscard]] std::size_t threads() const noexcept { return threads_; }
    /// Runs `work` in the arena, in the caller's floating-point mode.
    void enter(FunctionRef<void()> work) const;

    /// Set during a step that is being profiled.
    mutable const Recording* recording = nullptr;

private:
    struct Owned;

    std::unique_ptr<Owned> owned_;
    HostArena arena_;
    std::size_t threads_ = 1;
};

/// A parallel loop that is run again and again, so that the affinity partitioner has something to remember.
class RangeLoop {
public:
    RangeLoop(const Arena& arena, std::size_t grain, Partitioner partitioner);
    RangeLoop(const RangeLoop&) = delete;
    RangeLoop& operator=(const RangeLoop&) = delete;
    ~RangeLoop();

    /// Calls `task(first, last)` on ranges that cover [0, count).
    void run(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> task);

private:
    struct Affinity;

    const Arena& arena_;
    std::size_t grain_;
    Partitioner partitioner_;
    std::unique_ptr<Affinity> affinity_;
};

/// For each node, the earlier nodes that it waits for.
using Predecessors = std::vector<std::vector<std::size_t>>;

/// A oneTBB flow graph, built once and run every step.
class TaskGraph {
public:
    TaskGraph(const Arena& arena, const Predecessors& predecessors, std::function<void(std::size_t)> run_node);
    TaskGraph(const TaskGraph&) = delete;
    TaskGraph& operator=(const TaskGraph&) = delete;
    ~TaskGraph();

    /// Once a node has thrown, later nodes that have not started are skipped.
    void run();

private:
    struct Flow;

    const Arena& arena_;
    std::unique_ptr<Flow> flow_;
};

} // namespace shoal::detail
