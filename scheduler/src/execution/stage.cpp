#include "stage.hpp"
#include "ticks/detection.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

using namespace std::chrono_literals;

/// Less work than this doesn't repay waking a second thread and handing it tasks.
constexpr std::chrono::nanoseconds cost_of_threads = 25us;
constexpr std::chrono::nanoseconds cost_of_node = 250ns;

/// A stage with more blocks than this is never small, and is not timed.
constexpr std::size_t most_timed_blocks = 512;

bool is_chain(const Predecessors& predecessors) {
    for (std::size_t node = 1; node < predecessors.size(); ++node) {
        if (std::ranges::count(predecessors[node], node - 1) == 0) {
            return false;
        }
    }
    return true;
}

/// Tells the world, for as long as it lives, that systems are running which must keep to their parameters.
class RunningSystems {
public:
    RunningSystems(Storage& storage, bool are_bound) noexcept : storage_(storage) {
        if (are_bound) {
            freeze_.emplace(storage);
        }
        storage_.runs_systems = are_bound;
    }
    RunningSystems(const RunningSystems&) = delete;
    RunningSystems& operator=(const RunningSystems&) = delete;
    ~RunningSystems() { storage_.runs_systems = false; }

private:
    Storage& storage_;
    std::optional<Storage::SoleFreeze> freeze_;
};

} // namespace

Stage::Stage(const StagePlan& plan, const Arena& arena, const Settings& settings)
    : has_threads_(arena.threads() > 1), takes_world_(plan.groups.front().front()->routine->uses().takes_world) {
    for (const std::vector<System*>& systems : plan.groups) {
        groups_.emplace_back(systems, arena, settings);
        system_count_ += static_cast<std::uint32_t>(systems.size());
    }
    if (has_threads_ && !is_chain(plan.predecessors)) {
        graph_.emplace(arena, plan.predecessors,
                       [this](std::size_t node) { groups_[node].run_parallel(active_meter_); });
    }
}

void Stage::forget_world() noexcept {
    for (Group& group : groups_) {
        group.forget_world();
    }
}

void Stage::run(Storage& storage) {
    // Ticks follow schedule order, so neither fusion nor threads can change what counts as new.
    auto next_tick = static_cast<std::uint64_t>(take_ticks(storage, system_count_));
    const RunningSystems running(storage, !takes_world_);
    std::size_t splittable_blocks = 0;
    for (Group& group : groups_) {
        group.prepare(storage, next_tick);
        splittable_blocks += group.parallel_blocks() > 1 ? group.parallel_blocks() : 0;
    }
    if (!has_threads_ || (!graph_ && splittable_blocks == 0)) {
        run_inline();
    } else if (splittable_blocks > most_timed_blocks) {
        run_parallel(nullptr);
    } else {
        // Row counts can't tell a heavy body from a light one, so the last step's work decides.
        if (was_small_) {
            WorkMeter::measure(&meter_, [this] { run_inline(); });
        } else {
            run_parallel(&meter_);
        }
        was_small_ = meter_.take() < cost_of_threads + (cost_of_node * groups_.size());
    }
}

void Stage::run_inline() {
    for (Group& group : groups_) {
        group.run_inline();
    }
}

void Stage::run_parallel(WorkMeter* meter) {
    if (graph_) {
        active_meter_ = meter;
        graph_->run();
        return;
    }
    for (Group& group : groups_) {
        group.run_parallel(meter);
    }
}

} // namespace shoal::detail
