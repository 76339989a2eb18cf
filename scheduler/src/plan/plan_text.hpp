#pragma once

#include "plan.hpp"

namespace shoal::detail {

/// For each stage, whether it ends by applying commands that some system may have queued.
[[nodiscard]] std::vector<bool> applies_commands(std::span<const StagePlan> stages);

[[nodiscard]] std::string explain_plan(std::span<const StagePlan> stages);
[[nodiscard]] std::string plan_as_dot(const std::string& schedule, std::span<const StagePlan> stages);

} // namespace shoal::detail
