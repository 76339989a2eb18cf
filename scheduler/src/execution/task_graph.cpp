// oneTBB's flow graph is not used, since its wait leaves any isolation and so runs the tasks of the arena's host.

#include "first_error.hpp"
#include "threads.hpp"

#include <oneapi/tbb/collaborative_call_once.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <thread>

namespace shoal::detail {

/// One run of a graph. It lives inside the arena.
class TaskGraph::Step {
public:
    /// The step whose node this thread is in, if that step's caller waits in isolation on another thread.
    static inline thread_local Step* waiting_elsewhere = nullptr;

    /// Sets `waiting_elsewhere` for as long as it lives.
    class Scope {
    public:
        explicit Scope(Step* step) noexcept : outer_(std::exchange(waiting_elsewhere, step)) {}
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope() { waiting_elsewhere = outer_; }

    private:
        Step* outer_;
    };

    explicit Step(TaskGraph& graph) : graph_(graph) {}

    void run() {
        for (Node& node : graph_.nodes_) {
            node.unfinished_predecessors.store(node.predecessors, std::memory_order_relaxed);
        }
        const auto run_all = [this] {
            tasks_.run_and_wait([this] {
                for (std::size_t node = 1; node < graph_.nodes_.size(); ++node) {
                    if (graph_.nodes_[node].predecessors == 0) {
                        spawn(node);
                    }
                }
                run_from(0);
            });
        };
        graph_.arena_.is_shared() ? tbb::this_task_arena::isolate(run_all) : run_all();
        error_.rethrow();
    }

    [[nodiscard]] bool runs_in(const Arena& arena) const noexcept { return &graph_.arena_ == &arena; }

    /// Isolation hides a loop's tasks from the step's caller too, which would sit idle. So the step gets a task that
    /// joins the loop. If that starts late, the flag is set and it touches nothing.
    void run_with_help(FunctionRef<void()> loop) {
        const auto join = [this, flag = std::make_shared<tbb::collaborative_once_flag>(), loop] {
            graph_.arena_.enter([&] { tbb::collaborative_call_once(*flag, loop); });
        };
        tasks_.run(join);
        join();
    }

private:
    void spawn(std::size_t node) {
        tasks_.run([this, node] { run_from(node); });
    }

    /// Goes on with one of the successors that become ready, to save a task.
    void run_from(std::size_t first) {
        const Scope scope(graph_.arena_.is_shared() && std::this_thread::get_id() != caller_ ? this : nullptr);
        constexpr std::size_t none = SIZE_MAX;
        for (std::size_t next = first; next != none;) {
            const std::size_t node = std::exchange(next, none);
            error_.guard(node, [&] { graph_.run_node_(node); });
            for (const std::size_t successor : graph_.nodes_[node].successors) {
                if (--graph_.nodes_[successor].unfinished_predecessors != 0) {
                    continue;
                }
                if (next != none) {
                    spawn(successor);
                } else {
                    next = successor;
                }
            }
        }
    }

    TaskGraph& graph_;
    std::thread::id caller_ = std::this_thread::get_id();
    FirstError error_;
    // It takes the caller's floating-point mode, and the host can't cancel it half done.
    tbb::task_group_context context_{tbb::task_group_context::isolated, tbb::task_group_context::fp_settings};
    tbb::task_group tasks_{context_};
};

void run_isolated(const Arena& arena, FunctionRef<void()> loop) {
    TaskGraph::Step* const step = TaskGraph::Step::waiting_elsewhere;
    const TaskGraph::Step::Scope scope(nullptr); // A loop inside this one is hidden from the step.
    if (step != nullptr && step->runs_in(arena)) {
        step->run_with_help(loop);
    } else {
        arena.enter([loop] { tbb::this_task_arena::isolate(loop); });
    }
}

TaskGraph::TaskGraph(const Arena& arena, const Predecessors& predecessors, std::function<void(std::size_t)> run_node)
    : arena_(arena), nodes_(predecessors.size()), run_node_(std::move(run_node)) {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        nodes_[node].predecessors = predecessors[node].size();
        for (const std::size_t predecessor : predecessors[node]) {
            nodes_[predecessor].successors.push_back(node);
        }
    }
}

void TaskGraph::run() {
    if (arena_.threads() > 1) {
        arena_.enter([this] { Step(*this).run(); });
        return;
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        run_node_(node);
    }
}

} // namespace shoal::detail
