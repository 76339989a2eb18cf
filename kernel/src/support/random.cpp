#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal {

void shoal_serialize(Archive& archive, Random& random) { archive(random.key_, random.counter_); }

void detail::throw_bad_bound() { throw Error("Random::below needs a limit of at least 1 and at most 2^32"); }

void detail::throw_bad_weights() {
    throw Error("Random::weighted needs finite weights, of which none is negative and at least one is positive");
}

} // namespace shoal
