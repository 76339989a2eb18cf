#include "scenarios/particles.hpp"

#include <shoal/spatial.hpp>

#include <map>

namespace shoal::scenarios::particles {

/// Per unit of mass, so that the kicks need no masses.
struct Force {
    double x, y, z;
};
SHOAL_FIELDS(Force, x, y, z);
/// Each pair counts twice, once from each end.
struct PairSums {
    double pairs, energy, virial;
};
SHOAL_FIELDS(PairSums, pairs, energy, virial);
/// Each is weighted by its mass.
struct SquaredSpeeds {
    double sum;
};
SHOAL_FIELDS(SquaredSpeeds, sum);

namespace {

using Pairs = NeighborList<Position>;
using Doubles = Batch<double>;

constexpr double skin = 0.3;

struct LennardJones {
    Doubles operator()(Doubles r2) const {
        const Doubles inverse2 = 1.0 / r2;
        const Doubles inverse6 = inverse2 * inverse2 * inverse2;
        return inverse2 * inverse6 * (24.0 - (48.0 * inverse6));
    }
};

constexpr auto find_force = [](Force& force, const Mass* mass, NeighborForce<Pairs, LennardJones> pull) {
    const double inverse_mass = mass != nullptr ? 1 / mass->value : 1;
    force = {pull->x * inverse_mass, pull->y * inverse_mass, pull->z * inverse_mass};
};

constexpr auto half_kick = [](Velocity& v, const Force& f, Res<Parameters> parameters) {
    const double half = parameters->dt / 2;
    v = {v.x + (half * f.x), v.y + (half * f.y), v.z + (half * f.z)};
};

// Positions are not wrapped: the neighbour list finds nearest images, and paths stay unbroken.
constexpr auto drift = [](Position& p, const Velocity& v, Res<Parameters> parameters) {
    const double dt = parameters->dt;
    p = {p.x + (dt * v.x), p.y + (dt * v.y), p.z + (dt * v.z)};
};

constexpr auto sum_pairs = [](Neighbors<Pairs> neighbors, Reduce<PairSums> sums) {
    sums.add(neighbors.sum([](const Lanes<Position>&, Doubles r2) {
        const Doubles inverse6 = 1.0 / (r2 * r2 * r2);
        return Lanes<PairSums>{
            {Doubles(1.0), 4.0 * inverse6 * (inverse6 - 1.0), inverse6 * ((48.0 * inverse6) - 24.0)}};
    }));
};

void add_species(World& world, std::span<const Entity> atoms, const std::vector<std::string>& species) {
    SpeciesNames table;
    std::map<std::string_view, std::uint32_t> indices;
    for (std::size_t i = 0; i < atoms.size(); ++i) {
        const auto [entry, is_new] = indices.emplace(species[i], static_cast<std::uint32_t>(table.names.size()));
        if (is_new) {
            table.names.push_back(species[i]);
        }
        world.insert(atoms[i], Species{entry->second});
    }
    world.insert_resource(std::move(table));
}

} // namespace

void populate(World& world, const Configuration& start, const Parameters& parameters) {
    world.insert_resource(Pairs({.cutoff = parameters.cutoff, .skin = skin, .box = start.box}));
    world.insert_resource(parameters);
    world.insert_resource(Box{start.box});
    std::vector<Entity> atoms(start.atoms.size());
    world.spawn_many(
        start.atoms.size(),
        [&start](std::size_t i) { return std::tuple{start.atoms[i].position, start.atoms[i].velocity, Force{}}; },
        atoms);
    for (std::size_t i = 0; i < start.masses.size(); ++i) {
        world.insert(atoms[i], Mass{start.masses[i]});
    }
    if (!start.species.empty()) {
        add_species(world, atoms, start.species);
    }
}

void add_systems(Schedule& schedule) {
    constexpr std::uint64_t never_again = UINT64_MAX;
    schedule.add("sort", sort_rows_in_space<Pairs>).every(200);
    schedule.add("first forces", find_force).every(never_again);
    schedule.add("first half kick", half_kick);
    schedule.add("drift", drift);
    schedule.add("forces", find_force);
    schedule.add("second half kick", half_kick);
}

Measurements measure(World& world, const Settings& settings) {
    Schedule schedule("measure", settings);
    schedule.add("pairs", sum_pairs);
    schedule.add("speeds", [](const Velocity& v, const Mass* mass, Reduce<SquaredSpeeds> speeds) {
        speeds.add({(mass != nullptr ? mass->value : 1) * ((v.x * v.x) + (v.y * v.y) + (v.z * v.z))});
    });
    schedule.run(world);

    const PairSums twice = world.resource<PairSums>();
    const double degrees_of_freedom = (3 * static_cast<double>(world.count<Velocity>())) - 3;
    return {.pairs = static_cast<std::uint64_t>(twice.pairs) / 2,
            .pair_energy = twice.energy / 2,
            .virial = twice.virial / 2,
            .kinetic_energy = world.resource<SquaredSpeeds>().sum / 2,
            .temperature = degrees_of_freedom > 0 ? world.resource<SquaredSpeeds>().sum / degrees_of_freedom : 0};
}

} // namespace shoal::scenarios::particles
