#pragma once

// Prints a plan, for `Matches::explain`.

#include "search/plan_runner.hpp"

#include <string>

namespace shoal::detail {

/// A table with a line for each step.
[[nodiscard]] std::string show_plan(const Pattern& pattern, const Chain& plan, const RowsByStep& actual_rows);

} // namespace shoal::detail
