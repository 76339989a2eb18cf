#pragma once

#include "group.hpp"
#include "plan/plan.hpp"

#include <deque>
#include <optional>

namespace shoal::detail {

/// Runs one planned stage: through its task graph, or inline when that is quicker.
class Stage {
public:
    Stage(const StagePlan& plan, const Arena& arena, const Settings& settings);

    void forget_world() noexcept;
    void run(Storage& storage);

private:
    void run_inline();
    void run_parallel(WorkMeter* meter);

    std::deque<Group> groups_;
    /// Absent if the groups form a chain.
    std::optional<TaskGraph> graph_;
    std::uint32_t system_count_ = 0;
    bool has_threads_;
    bool takes_world_;
    WorkMeter meter_;
    /// What the graph's nodes report to in this step.
    WorkMeter* active_meter_ = nullptr;
    bool was_small_ = false;
};

} // namespace shoal::detail
