#pragma once

#include "scenarios/scenario.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

namespace shoal::bench {

/// A world and the schedule that steps it.
struct Simulation {
    World world{1};
    Schedule schedule;

    explicit Simulation(const Settings& settings = {.threads = 1}) : schedule(settings) {}
    Simulation(const scenarios::Scenario& scenario, std::size_t entities, const Settings& settings = {.threads = 1})
        : schedule(settings) {
        scenario.populate(world, entities);
        scenario.add_systems(schedule);
    }

    void step(std::size_t steps = 1) {
        for (; steps > 0; --steps) {
            schedule.run(world);
        }
    }
};

} // namespace shoal::bench
