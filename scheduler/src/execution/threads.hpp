#pragma once

// What the scheduler needs from oneTBB. Only executor.cpp and task_graph.cpp include it.

#include "profile/recorder.hpp"

#include <shoal/scheduler/executor.hpp>

#include <atomic>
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

    [[nodiscard]] std::size_t threads() const noexcept;
    /// Whether the host's tasks may lie in it.
    [[nodiscard]] bool is_shared() const noexcept { return owned_ == nullptr; }
    /// Runs `work` in the arena, in the caller's floating-point mode. Call it only if there are several threads.
    void enter(FunctionRef<void()> work) const;

    /// Set during a step that is being profiled.
    mutable const Recording* recording = nullptr;

private:
    struct Owned;

    std::unique_ptr<Owned> owned_;
    HostArena arena_;
    std::size_t threads_ = 1;
};

/// Runs a parallel loop in the arena, so that a thread that waits for it takes up nothing else. Otherwise it could
/// start a task of the host's, or another system underneath the one that it is running.
void run_isolated(const Arena& arena, FunctionRef<void()> loop);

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

/// Tasks that each start when their predecessors have ended. It is built once and run every step.
class TaskGraph {
public:
    TaskGraph(const Arena& arena, const Predecessors& predecessors, std::function<void(std::size_t)> run_node);
    TaskGraph(const TaskGraph&) = delete;
    TaskGraph& operator=(const TaskGraph&) = delete;
    ~TaskGraph() = default;

    /// Once a node has thrown, later nodes that have not started are skipped.
    void run();

private:
    friend void run_isolated(const Arena& arena, FunctionRef<void()> loop);

    class Step;
    struct Node {
        std::vector<std::size_t> successors;
        std::size_t predecessors = 0;
        std::atomic<std::size_t> unfinished_predecessors = 0;
    };

    const Arena& arena_;
    std::vector<Node> nodes_;
    std::function<void(std::size_t)> run_node_;
};

} // namespace shoal::detail
