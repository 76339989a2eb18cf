#pragma once

#include "execution/threads.hpp"
#include "system.hpp"

#include <memory>
#include <span>
#include <vector>

namespace shoal::detail {

/// Systems between which the world's structure can't change.
struct StagePlan {
    /// In schedule order. The systems of one group are fused.
    std::vector<std::vector<System*>> groups;
    Predecessors predecessors;
    /// For each group, why it is not fused with the one before, in this stage or the last.
    std::vector<std::string> obstacles;
    /// The commands queued so far are applied after it.
    bool ends_in_sync = false;
};

/// Depends on the systems' declarations alone, never on a world.
[[nodiscard]] std::vector<StagePlan> plan_stages(std::span<const std::unique_ptr<System>> added, bool fusion,
                                                 bool is_for_tiles);

} // namespace shoal::detail
