#include "scenarios/scenario.hpp"

#include "scenarios/dambreak.hpp"
#include "scenarios/fleet.hpp"
#include "scenarios/flock.hpp"
#include "scenarios/grains.hpp"
#include "scenarios/particles.hpp"
#include "scenarios/predators.hpp"
#include "scenarios/schelling.hpp"
#include "scenarios/soma.hpp"
#include "scenarios/station.hpp"
#include "scenarios/swarm.hpp"
#include "scenarios/wolfsheep.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::scenarios {
namespace {

template <auto Populate>
void populate_lattice(World& world, std::size_t atoms) {
    Populate(world, particles::fcc_lattice(atoms, world.seed()), {});
}

SnapshotInfo load_particles(World& world, const std::string& path) {
    return load_snapshot<particles::Box, particles::Species, particles::SpeciesNames>(world, path);
}

} // namespace

const std::array<Scenario, 12>& all() {
    static constexpr std::array<Scenario, 12> scenarios{{
        {"swarm", "bodies around an attractor, in seven small systems", 1'000'000, swarm::populate, swarm::add_systems,
         &swarm_view},
        {"particles", "Lennard-Jones molecular dynamics", 32'000, populate_lattice<particles::populate>,
         particles::add_systems, &particles_view, load_particles, particles::populate},
        {"particles-float", "the same in single precision", 32'000, populate_lattice<particles::single::populate>,
         particles::single::add_systems, &particles_view, load_particles, particles::single::populate},
        {"dambreak", "a column of water that collapses, in SPH", 36'000, dambreak::populate, dambreak::add_systems,
         &dambreak_view},
        {"grains", "spheres with friction, poured into a box", 10'000, grains::populate, grains::add_systems,
         &grains_view},
        {"flock", "boids on a torus", 200'000, flock::populate, flock::add_systems, &flock_view},
        {"predators", "prey and hunters, with births and contested kills", 100'000, predators::populate,
         predators::add_systems, &predators_view, predators::load},
        {"schelling", "Schelling's model of segregation", 8000, schelling::populate, schelling::add_systems,
         &schelling_view},
        {"wolfsheep", "wolves, sheep and grass on a grid", 1500, wolfsheep::populate, wolfsheep::add_systems,
         &wolfsheep_view},
        {"soma", "cells that climb the gradient of what they secrete", 200'000, soma::populate, soma::add_systems,
         &soma_view},
        {"station", "players who carry nested items on moving grids", station::entities_for(10'000), station::populate,
         station::add_systems, &station_view, load_snapshot<station::Bag, station::Dropped, station::Light>},
        {"fleet", "ships that pay tolls at the planets of their allies", fleet::entities_for(1'000'000),
         fleet::populate, fleet::add_systems, &fleet_view,
         load_snapshot<fleet::AlliedTo, fleet::BelongsTo, fleet::DockedTo, fleet::RuledBy, fleet::Planet>},
    }};
    return scenarios;
}

const Scenario& named(std::string_view name) {
    std::string names;
    for (const Scenario& scenario : all()) {
        if (scenario.name == name) {
            return scenario;
        }
        names += (names.empty() ? "" : ", ") + std::string(scenario.name);
    }
    throw Error("there is no scenario \"" + std::string(name) + "\": choose one of " + names);
}

} // namespace shoal::scenarios
