#pragma once

#include "plan.hpp"

namespace shoal::detail {

[[nodiscard]] std::string explain_plan(std::span<const StagePlan> stages);
[[nodiscard]] std::string plan_as_dot(const std::string& schedule, std::span<const StagePlan> stages);

} // namespace shoal::detail
