#include "scenarios/particles.hpp"
#include "scenarios/scenario.hpp"
#include "versions/pair_search.hpp"

#include <shoal/kernel/dispatch.hpp>

namespace shoal::command::versions {

SHOAL_SIMD_EXPORT(all_scenarios, scenarios::all);
SHOAL_SIMD_EXPORT(scenario_named, scenarios::named);
SHOAL_SIMD_EXPORT(fcc_lattice, scenarios::particles::fcc_lattice);
SHOAL_SIMD_EXPORT(measure_particles, scenarios::particles::measure);
SHOAL_SIMD_EXPORT(search_pairs, command::search_pairs);

} // namespace shoal::command::versions
