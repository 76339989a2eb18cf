#pragma once

// The columns of each scenario's statistics.

#include <shoal/harness/model.hpp>

namespace shoal::scenarios {

using harness::Statistics;

[[nodiscard]] Statistics swarm_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics particles_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics dambreak_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics grains_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics flock_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics predators_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics schelling_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics wolfsheep_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics soma_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics station_statistics(const World& world, const Settings& settings);
[[nodiscard]] Statistics fleet_statistics(const World& world, const Settings& settings);

/// What `particles` adds to its report.
[[nodiscard]] Statistics particles_results(const World& world, const Settings& settings);

} // namespace shoal::scenarios
