#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal::detail {

void throw_empty_range() { throw Error("Random::below(0) has no number to choose from: pass a bound of at least 1"); }

} // namespace shoal::detail
