#include "scenarios/particles.hpp"

#include "scenarios/vec3.hpp"

#include <shoal/spatial.hpp>

#include <map>

namespace shoal::scenarios::particles {

/// Per unit of mass, so that the kicks need no masses.
struct Force {
    double x, y, z;
};
SHOAL_FIELDS(Force, x, y, z);
struct PairSums {
    double pairs, energy, virial;
};
SHOAL_FIELDS(PairSums, pairs, energy, virial);
/// Each is weighted by its mass.
struct SquaredSpeeds {
    double sum;
};
SHOAL_FIELDS(SquaredSpeeds, sum);

namespace single {

struct Force {
    float x, y, z;
};
SHOAL_FIELDS(Force, x, y, z);

} // namespace single

namespace {

/// Numbers the species in the order in which they are met.
struct SpeciesTable {
    Species add(const std::string& name) {
        const auto [entry, is_new] = indices.try_emplace(name, static_cast<std::uint32_t>(known.names.size()));
        if (is_new) {
            known.names.push_back(name);
        }
        return {entry->second};
    }

    SpeciesNames known;
    std::map<std::string, std::uint32_t> indices;
};

/// The model in one precision.
template <Xyz Position, Xyz Velocity, Xyz Force>
struct Dynamics {
    using Real = decltype(Position::x);
    using Reals = Batch<Real>;
    using Near = NeighborList<Position>;

    struct LennardJones {
        Reals operator()(Reals r2) const {
            const Reals inverse2 = 1 / r2;
            const Reals inverse6 = inverse2 * inverse2 * inverse2;
            return inverse2 * inverse6 * (24 - (48 * inverse6));
        }
    };

    struct Energies {
        auto operator()(const typename Near::Pairs& pair) const {
            const Reals r2 = pair.distance_squared;
            const Reals inverse6 = 1 / (r2 * r2 * r2);
            const typename Near::Pairs::template Lanes<PairSums> sums{
                {1, 4 * inverse6 * (inverse6 - 1), inverse6 * ((48 * inverse6) - 24)}};
            return pair.same(sums).with_totals(sums);
        }
    };

    template <Xyz T>
    static T rounded(const Xyz auto& v) {
        return {static_cast<Real>(v.x), static_cast<Real>(v.y), static_cast<Real>(v.z)};
    }

    static void add_resources(World& world, const std::array<double, 3>& box) {
        if (!world.has_resource<Parameters>()) {
            world.insert_resource(Parameters{});
        }
        world.insert_resource(Near({.cutoff = world.resource<Parameters>().cutoff, .box = box}));
        world.insert_resource(Box{box});
    }

    static std::tuple<Position, Velocity, Force> components_of(const Atom& atom) {
        return {rounded<Position>(atom.position), rounded<Velocity>(atom.velocity), Force{}};
    }

    static void populate_lattice(World& world, std::size_t count) {
        FccLattice lattice(count, world.seed());
        add_resources(world, lattice.box());
        world.spawn_many(count, [&lattice](std::size_t /*i*/) { return components_of(lattice.next()); });
    }

    static void add_atoms(World& world, const Configuration& batch, SpeciesTable& table) {
        const auto spawn_with = [&](const auto&... more) {
            world.spawn_many(batch.atoms.size(), [&](std::size_t i) {
                return std::tuple_cat(components_of(batch.atoms[i]), std::tuple{more(i)}...);
            });
        };
        const auto mass = [&](std::size_t i) { return Mass{batch.masses[i]}; };
        const auto species = [&](std::size_t i) { return table.add(batch.species[i]); };
        if (batch.masses.empty()) {
            batch.species.empty() ? spawn_with() : spawn_with(species);
        } else {
            batch.species.empty() ? spawn_with(mass) : spawn_with(mass, species);
        }
    }

    static void populate(World& world, const Batches& next) {
        SpeciesTable table;
        const Configuration* batch = next();
        add_resources(world, batch->box);
        for (; batch != nullptr; batch = next()) {
            add_atoms(world, *batch, table);
        }
        if (!table.known.names.empty()) {
            world.insert_resource(std::move(table.known));
        }
    }

    static void add_systems(Schedule& schedule) {
        const auto find_force = [](Force& force, const Mass* mass, NeighborForce<Near, LennardJones> pull) {
            assign(force, static_cast<Real>(mass != nullptr ? 1 / mass->value : 1) * vec(*pull));
        };
        const auto half_kick = [](Velocity& v, const Force& force, Res<Parameters> parameters) {
            assign(v, vec(v) + (static_cast<Real>(parameters->dt / 2) * vec(force)));
        };
        // Positions are not wrapped: the neighbour list finds nearest images, and paths stay unbroken.
        const auto drift = [](Position& p, const Velocity& v, Res<Parameters> parameters) {
            assign(p, vec(p) + (static_cast<Real>(parameters->dt) * vec(v)));
        };
        constexpr std::uint64_t never_again = UINT64_MAX;
        schedule.add("sort", sort_rows_in_space<Near>).every(200);
        schedule.add("first forces", find_force).every(never_again);
        schedule.add("first half kick", half_kick);
        schedule.add("drift", drift);
        schedule.add("forces", find_force);
        schedule.add("second half kick", half_kick);
    }

    static void add_measures(Schedule& schedule) {
        schedule.add("pairs", [](PairSum<Near, Energies> /*own*/) {});
        schedule.add("speeds", [](const Velocity& velocity, const Mass* mass, Reduce<SquaredSpeeds> speeds) {
            const Vec3<double> v{velocity.x, velocity.y, velocity.z};
            speeds.add({(mass != nullptr ? mass->value : 1) * dot(v, v)});
        });
    }

    static Measurements measure(const harness::Survey& survey) {
        const harness::Survey world = survey.after(add_measures);

        const PairSums sums = world.resource<PairSums>();
        const double degrees_of_freedom = (3 * static_cast<double>(world.count<Velocity>())) - 3;
        return {.pairs = static_cast<std::uint64_t>(sums.pairs),
                .pair_energy = sums.energy,
                .virial = sums.virial,
                .kinetic_energy = world.resource<SquaredSpeeds>().sum / 2,
                .temperature = degrees_of_freedom > 0 ? world.resource<SquaredSpeeds>().sum / degrees_of_freedom : 0};
    }
};

using InDoubles = Dynamics<Position, Velocity, Force>;
using InFloats = Dynamics<single::Position, single::Velocity, single::Force>;

} // namespace

void populate_in_batches(World& world, const Batches& next) { InDoubles::populate(world, next); }
void add_systems(Schedule& schedule) { InDoubles::add_systems(schedule); }

void single::populate_in_batches(World& world, const Batches& next) { InFloats::populate(world, next); }
void single::add_systems(Schedule& schedule) { InFloats::add_systems(schedule); }

void populate_lattice(World& world, std::size_t atoms) { InDoubles::populate_lattice(world, atoms); }
void single::populate_lattice(World& world, std::size_t atoms) { InFloats::populate_lattice(world, atoms); }

Measurements measure(const harness::Survey& survey) {
    return survey.has_resource<InFloats::Near>() ? InFloats::measure(survey) : InDoubles::measure(survey);
}

} // namespace shoal::scenarios::particles
