#include "scenarios/particles.hpp"
#include "scenarios/scenario.hpp"
#include "versions/pair_search.hpp"

#include <shoal/kernel/dispatch.hpp>

namespace shoal::harness::command::versions {

SHOAL_SIMD_EXPORT(all_scenarios, scenarios::all);
SHOAL_SIMD_EXPORT(scenario_named, scenarios::named);
SHOAL_SIMD_EXPORT(populate_doubles, scenarios::particles::populate_in_batches);
SHOAL_SIMD_EXPORT(populate_floats, scenarios::particles::single::populate_in_batches);
SHOAL_SIMD_EXPORT(search_pairs, command::search_pairs);

} // namespace shoal::harness::command::versions
