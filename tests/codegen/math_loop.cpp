// Only the compiler's output for this file is looked at.

#include <shoal/kernel.hpp>

struct Wave {
    float phase, height;
};
SHOAL_FIELDS(Wave, phase, height);

void roll(shoal::World& world);
void roll(shoal::World& world) {
    using namespace shoal::math;
    world.each([](Wave& wave) { wave.height = atan2(sin(wave.phase), exp(wave.height)) + log(wave.phase); });
}
