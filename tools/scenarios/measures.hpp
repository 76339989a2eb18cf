#pragma once

// The columns of each scenario's statistics.

#include <shoal/harness/model.hpp>

namespace shoal::scenarios {

using harness::Statistics;
using harness::Survey;

[[nodiscard]] Statistics swarm_statistics(const Survey& survey);
[[nodiscard]] Statistics particles_statistics(const Survey& survey);
[[nodiscard]] Statistics dambreak_statistics(const Survey& survey);
[[nodiscard]] Statistics grains_statistics(const Survey& survey);
[[nodiscard]] Statistics flock_statistics(const Survey& survey);
[[nodiscard]] Statistics predators_statistics(const Survey& survey);
[[nodiscard]] Statistics schelling_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics wolfsheep_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics soma_statistics(const Survey& survey);
[[nodiscard]] Statistics station_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics fleet_statistics(const World& world, const Settings& settings);

/// What `particles` adds to its report.
[[nodiscard]] Statistics particles_results(const Survey& survey);

} // namespace shoal::scenarios
