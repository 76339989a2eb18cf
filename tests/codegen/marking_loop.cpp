// CMake compiles this to assembly, and looks there for a vector multiply.

#include <shoal/kernel.hpp>
#include <shoal/scheduler/schedule.hpp>

struct Heat {
    float value;
};
SHOAL_FIELDS(Heat, value);

void add_cooling(shoal::Schedule& schedule) { // NOLINT(misc-use-internal-linkage): or no code would be made.
    schedule.add("cool", [](shoal::Mut<Heat> heat) {
        if (heat->value > 1) {
            heat.write().value *= 0.75F;
        }
    });
}
