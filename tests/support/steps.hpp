#pragma once

#include <shoal/scheduler/schedule.hpp>

namespace test {

inline void run(shoal::Schedule& schedule, shoal::World& world, int steps) {
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
}

} // namespace test
