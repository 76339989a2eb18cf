#include "scenarios/scenario.hpp"

#include "scenarios/dambreak.hpp"
#include "scenarios/fleet.hpp"
#include "scenarios/flock.hpp"
#include "scenarios/grains.hpp"
#include "scenarios/measures.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/predators.hpp"
#include "scenarios/schelling.hpp"
#include "scenarios/soma.hpp"
#include "scenarios/station.hpp"
#include "scenarios/swarm.hpp"
#include "scenarios/views.hpp"
#include "scenarios/wolfsheep.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::scenarios {
namespace {

/// No scenario has hooks, so a resume needs no `populate`.
SnapshotInfo load(World& world, const std::string& path) { return load_snapshot<>(world, path); }

Scenario molecular_dynamics(std::string name, std::string summary, void (*populate)(World&, std::size_t),
                            void (*add_systems)(Schedule&)) {
    return {.name = std::move(name),
            .populate = populate,
            .add_systems = add_systems,
            .summary = std::move(summary),
            .entities = 32'000,
            .parameters = particles::Parameters{},
            .view = particles_view(),
            .measure = particles_statistics,
            .results = particles_results,
            .check = particles::sign_of_blow_up,
            .load = load};
}

} // namespace

// clang-format off
const std::vector<Scenario>& all() {
    static const std::vector<Scenario> scenarios{
        {.name = "swarm", .populate = swarm::populate, .add_systems = swarm::add_systems,
         .summary = "bodies around an attractor, in seven small systems", .entities = 1'000'000,
         .view = swarm_view(), .measure = swarm_statistics, .load = load},
        molecular_dynamics("particles", "Lennard-Jones molecular dynamics",
                           particles::populate_lattice, particles::add_systems),
        molecular_dynamics("particles-float", "the same in single precision",
                           particles::single::populate_lattice, particles::single::add_systems),
        {.name = "dambreak", .populate = dambreak::populate, .add_systems = dambreak::add_systems,
         .summary = "a column of water that collapses, in SPH", .entities = 36'000,
         .view = dambreak_view(), .measure = dambreak_statistics, .load = load, .tile_extent = dambreak::extent},
        {.name = "grains", .populate = [](World& world, std::size_t count) { grains::populate(world, count); },
         .add_systems = grains::add_systems,
         .summary = "spheres with friction, poured into a box", .entities = 10'000,
         .view = grains_view(), .measure = grains_statistics, .load = load, .tile_extent = grains::extent},
        {.name = "flock", .populate = flock::populate, .add_systems = flock::add_systems,
         .summary = "boids on a torus", .entities = 200'000,
         .view = flock_view(), .measure = flock_statistics, .load = load},
        {.name = "predators", .populate = predators::populate, .add_systems = predators::add_systems,
         .summary = "prey and hunters, with births and contested kills", .entities = 100'000,
         .view = predators_view(), .measure = predators_statistics, .load = predators::load},
        {.name = "schelling", .populate = schelling::populate, .add_systems = schelling::add_systems,
         .summary = "Schelling's model of segregation", .entities = 8000,
         .view = schelling_view(), .measure = schelling_statistics, .load = load},
        {.name = "wolfsheep", .populate = wolfsheep::populate, .add_systems = wolfsheep::add_systems,
         .summary = "wolves, sheep and grass on a grid", .entities = 1500,
         .view = wolfsheep_view(), .measure = wolfsheep_statistics, .load = load},
        {.name = "soma", .populate = soma::populate, .add_systems = soma::add_systems,
         .summary = "cells that climb the gradient of what they secrete", .entities = 200'000,
         .view = soma_view(), .measure = soma_statistics, .load = load},
        {.name = "station", .populate = station::populate, .add_systems = station::add_systems,
         .summary = "players who carry nested items on moving grids", .entities = station::entities_for(10'000),
         .types = harness::types<station::Dropped>(),
         .view = station_view(), .measure = station_statistics, .load = load},
        {.name = "fleet", .populate = fleet::populate, .add_systems = fleet::add_systems,
         .summary = "ships that pay tolls at the planets of their allies", .entities = fleet::entities_for(1'000'000),
         .view = fleet_view(), .measure = fleet_statistics, .load = load},
    };
    return scenarios;
}
// clang-format on

const Scenario& named(std::string_view name) {
    std::string names;
    for (const Scenario& scenario : all()) {
        if (scenario.name == name) {
            return scenario;
        }
        names += (names.empty() ? "" : ", ") + scenario.name;
    }
    throw Error("there is no scenario \"" + std::string(name) + "\": choose one of " + names);
}

} // namespace shoal::scenarios
