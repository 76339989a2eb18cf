#pragma once

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <array>
#include <cstddef>
#include <string_view>

namespace shoal::scenarios {

/// A model in two halves, so that a new schedule can carry on from any copy of its world.
struct Scenario {
    std::string_view name;
    std::string_view summary;
    std::size_t default_entities;
    /// Random choices follow the world's seed.
    void (*populate)(World& world, std::size_t entities);
    void (*add_systems)(Schedule& schedule);
};

[[nodiscard]] const std::array<Scenario, 6>& all();

/// Throws if there is none of that name.
[[nodiscard]] const Scenario& named(std::string_view name);

} // namespace shoal::scenarios
