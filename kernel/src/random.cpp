#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal::detail {

void throw_bad_bound() { throw Error("Random::below needs a limit of at least 1 and at most 2^32"); }

} // namespace shoal::detail
