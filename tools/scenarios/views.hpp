#pragma once

#include <shoal/harness/view.hpp>

namespace shoal::scenarios {

[[nodiscard]] harness::View swarm_view();
[[nodiscard]] harness::View particles_view();
[[nodiscard]] harness::View dambreak_view();
[[nodiscard]] harness::View grains_view();
[[nodiscard]] harness::View flock_view();
[[nodiscard]] harness::View predators_view();
[[nodiscard]] harness::View schelling_view();
[[nodiscard]] harness::View wolfsheep_view();
[[nodiscard]] harness::View soma_view();
[[nodiscard]] harness::View station_view();
[[nodiscard]] harness::View fleet_view();

} // namespace shoal::scenarios
