#pragma once

#include <shoal/harness/model.hpp>

#include <string_view>

namespace shoal::scenarios {

using Scenario = harness::Model;

[[nodiscard]] const std::vector<Scenario>& all();

/// Throws if there is none of that name.
[[nodiscard]] const Scenario& named(std::string_view name);

} // namespace shoal::scenarios
