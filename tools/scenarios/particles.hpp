#pragma once

// Lennard-Jones molecular dynamics in reduced units: velocity Verlet, no shift and no tail correction.

#include <shoal/harness/survey.hpp>
#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/fields.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/kernel/snapshot.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace shoal::scenarios::particles {

struct Position {
    double x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    double x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);
/// The same in single precision.
namespace single {

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    float x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);

} // namespace single

/// An atom with none has a mass of 1.
struct Mass {
    double value;
};
SHOAL_FIELDS(Mass, value);
/// A label, which the forces ignore. An atom with none is argon.
struct Species {
    /// Into `SpeciesNames`.
    std::uint32_t index;
};
SHOAL_FIELDS(Species, index);

/// A resource, in a world whose atoms have `Species`.
struct SpeciesNames {
    std::vector<std::string> names;
};
inline void shoal_serialize(Archive& archive, SpeciesNames& species) { archive(species.names); }

struct Atom {
    Position position;
    Velocity velocity;
};

struct Configuration {
    std::vector<Atom> atoms;
    /// 0 on an open axis.
    std::array<double, 3> box{};
    /// Each has an item for each atom, or is empty.
    std::vector<double> masses;
    std::vector<std::string> species;
};

struct Parameters {
    double cutoff = 2.5;
    double dt = 0.005;
};

/// A resource.
struct Box {
    std::array<double, 3> sides;
};

struct Measurements {
    /// Unordered, and closer than the cutoff.
    std::uint64_t pairs;
    double pair_energy;
    double virial;
    double kinetic_energy;
    double temperature;
};

/// At density 0.8442 and temperature 1.44. Unless `atoms` is 4n³, the sites left over are spread evenly as vacancies.
/// It gives the atoms one by one, and holds none.
class FccLattice {
public:
    FccLattice(std::size_t atoms, std::uint64_t seed);

    [[nodiscard]] std::array<double, 3> box() const noexcept { return {side_, side_, side_}; }
    [[nodiscard]] Atom next();

private:
    std::size_t atoms_;
    double side_;
    std::array<std::size_t, 3> cells_{1, 1, 1};
    /// These leave no net momentum, and set the temperature.
    Velocity mean_{};
    double scale_ = 0;
    Random random_;
    std::size_t given_ = 0;
};

[[nodiscard]] Configuration fcc_lattice(std::size_t atoms, std::uint64_t seed);

/// Gives a configuration's atoms some at a time, and then null.
using Batches = std::function<const Configuration*()>;

/// It takes the world's `Parameters`, or else inserts the defaults.
void populate_in_batches(World& world, const Batches& next);
void populate_lattice(World& world, std::size_t atoms);
void add_systems(Schedule& schedule);

namespace single {

void populate_in_batches(World& world, const Batches& next);
void populate_lattice(World& world, std::size_t atoms);
void add_systems(Schedule& schedule);

} // namespace single

/// Visits each atom of either precision, in doubles. `Optional` is one more component, which may be null.
template <class Optional>
void each_atom(const World& world, const std::invocable<Entity, Atom, const Optional*> auto& visit) {
    world.each([&](Entity entity, const Position& p, const Velocity& v, const Optional* optional) {
        visit(entity, Atom{p, v}, optional);
    });
    world.each([&](Entity entity, const single::Position& p, const single::Velocity& v, const Optional* optional) {
        visit(entity, Atom{{p.x, p.y, p.z}, {v.x, v.y, v.z}}, optional);
    });
}

[[nodiscard]] Measurements measure(const harness::Survey& survey);
[[nodiscard]] inline Measurements measure(const World& world, const Settings& settings) {
    return measure({world, settings});
}

/// What shows that the integration has come apart, or nothing. The first call puts the limits of the start in `notes`.
[[nodiscard]] std::string sign_of_blow_up(const harness::Survey& survey, SnapshotNotes& notes);

} // namespace shoal::scenarios::particles
