#pragma once

// The parts of the command that exist once for each instruction set.

#include "scenarios/particles.hpp"
#include "scenarios/scenario.hpp"
#include "versions/pair_search.hpp"

#include <shoal/kernel/dispatch.hpp>

namespace shoal::harness::command::versions {

SHOAL_SIMD_IMPORT(all_scenarios, decltype(scenarios::all));
SHOAL_SIMD_IMPORT(scenario_named, decltype(scenarios::named));
SHOAL_SIMD_IMPORT(populate_doubles, decltype(scenarios::particles::populate_in_batches));
SHOAL_SIMD_IMPORT(populate_floats, decltype(scenarios::particles::single::populate_in_batches));
SHOAL_SIMD_IMPORT(search_pairs, decltype(command::search_pairs));

} // namespace shoal::harness::command::versions
