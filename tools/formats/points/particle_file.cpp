#include "formats/points/particle_file.hpp"

#include "formats/points/elements.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shoal::harness {
namespace {

Vector3 periodic_box(const std::optional<Cell>& cell) {
    if (!cell || std::ranges::count(*cell, Vector3{}) != 0) {
        throw Error(R"(no periodic box is given, or an edge of it is 0: write the cell's three edges here, with any )"
                    R"(tilt, as Lattice="ax ay az bx by bz cx cy cz", or pbc="F F F" for open space)");
    }
    // Programs that build the edges from angles in single precision leave this much where a 0 belongs.
    constexpr double rounding = 1e-6;
    const std::optional<Vector3> box = box_of(*cell, rounding);
    if (!box) {
        throw Error("the cell is skewed or rotated, and particles needs edges along x, y and z: build a rectangular "
                    "supercell of the same structure, since dropping the tilt would change it");
    }
    return *box;
}

/// ASE leaves out the masses that an element's symbol implies, whereas the model's own unit of mass is 1.
void check_momenta_have_masses(const XyzFile& xyz) {
    if (xyz.momenta.empty() || !xyz.masses.empty() || !xyz.velocities.empty()) {
        return;
    }
    const std::vector<std::string_view>& symbols = element_symbols();
    const auto element = std::find_first_of(xyz.species.begin(), xyz.species.end(), symbols.begin() + 1, symbols.end());
    if (element != xyz.species.end()) {
        throw Error(fmt::format("there are momenta but no masses, and that of {} could be 1 or its atomic weight: add "
                                "a column masses:R:1, as ASE does after atoms.set_masses(atoms.get_masses())",
                                *element));
    }
}

/// `number` is the atom's in the whole file, from 1.
Vector3 velocity_of(const XyzFile& xyz, std::size_t atom, std::size_t number) {
    const double mass = xyz.masses.empty() ? 1 : xyz.masses[atom];
    if (mass <= 0) {
        throw Error(fmt::format("atom {} has the mass {}, which must be positive", number, mass));
    }
    Vector3 velocity = xyz.velocities.empty() ? Vector3{} : xyz.velocities[atom];
    for (std::size_t axis = 0; axis < 3 && !xyz.momenta.empty(); ++axis) {
        const double implied = xyz.momenta[atom][axis] / mass;
        if (xyz.velocities.empty()) {
            velocity[axis] = implied;
        } else if (std::abs(implied - velocity[axis]) > 1e-4 * (std::abs(implied) + 0.01)) {
            throw Error(fmt::format("the momentum of atom {} is not its velocity times its mass of {}: give the "
                                    "masses, or keep one of the two",
                                    number, mass));
        }
    }
    return velocity;
}

} // namespace

ParticleFile ParticleReader::next(std::size_t most) {
    XyzFile& xyz = xyz_.next(most);
    ParticleFile file{{}, std::move(xyz.notes)};
    try {
        file.configuration.box = periodic_box(xyz.cell);
        check_momenta_have_masses(xyz);
    } catch (const Error& error) {
        throw Error(fmt::format("{}, line {}: {}", name_, xyz.header_line, error.what()));
    }
    try {
        for (std::size_t atom = 0; atom < xyz.positions.size(); ++atom) {
            const Vector3 p = xyz.positions[atom];
            const Vector3 v = velocity_of(xyz, atom, ++atoms_read_);
            file.configuration.atoms.push_back({{p[0], p[1], p[2]}, {v[0], v[1], v[2]}});
        }
    } catch (const Error& error) {
        throw Error(name_ + ": " + error.what());
    }
    file.configuration.masses = std::move(xyz.masses);
    file.configuration.species = std::move(xyz.species);
    if (is_done() && xyz.has_undeclared_columns) {
        file.notes.emplace_back("the columns after z are not read: to give velocities, add "
                                "Properties=species:S:1:pos:R:3:velo:R:3 to the second line");
    }
    return file;
}

ParticleFile parse_particles(std::string_view text, const std::string& name) {
    return ParticleReader(LineReader(text), name).next(SIZE_MAX);
}

} // namespace shoal::harness
