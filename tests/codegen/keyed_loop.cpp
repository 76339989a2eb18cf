// Only the compiler's output for this file is looked at.

#include <shoal/kernel/random.hpp>

#include <span>

void jitter(std::span<float> sizes, std::span<const shoal::Entity> entities, const shoal::Random& random);
void jitter(std::span<float> sizes, std::span<const shoal::Entity> entities, const shoal::Random& random) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        sizes[i] *= random.keyed(entities[i]).uniform();
    }
}
