#pragma once

#include "scenarios/particles.hpp"
#include "scenarios/views.hpp"

#include <shoal/kernel/snapshot.hpp>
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
    const View* view;
    /// For a world that a schedule of its systems is attached to.
    SnapshotInfo (*load)(World& world, const std::string& path) = load_snapshot<>;
    /// Set for molecular dynamics, which can also start from given atoms.
    void (*populate_atoms)(World& world, const particles::Configuration& start,
                           const particles::Parameters& parameters) = nullptr;
};

[[nodiscard]] const std::array<Scenario, 12>& all();

/// Throws if there is none of that name.
[[nodiscard]] const Scenario& named(std::string_view name);

} // namespace shoal::scenarios
