#pragma once

// The parts of the command that exist once for each instruction set.

#include "scenarios/particles.hpp"
#include "scenarios/scenario.hpp"
#include "versions/pair_search.hpp"

#include <shoal/kernel/dispatch.hpp>

namespace shoal::command::versions {

SHOAL_SIMD_IMPORT(all_scenarios, decltype(scenarios::all));
SHOAL_SIMD_IMPORT(scenario_named, decltype(scenarios::named));
SHOAL_SIMD_IMPORT(fcc_lattice, decltype(scenarios::particles::fcc_lattice));
SHOAL_SIMD_IMPORT(measure_particles, decltype(scenarios::particles::measure));
SHOAL_SIMD_IMPORT(search_pairs, decltype(command::search_pairs));

} // namespace shoal::command::versions
