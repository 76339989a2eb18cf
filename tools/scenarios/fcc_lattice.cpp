#include "scenarios/particles.hpp"

#include <shoal/kernel/math.hpp>
#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <cmath>

namespace shoal::scenarios::particles {
namespace {

constexpr double density = 0.8442;
constexpr double temperature = 1.44;

Velocity draw_velocity(Random& random) {
    return {random.normal<double>(), random.normal<double>(), random.normal<double>()};
}

} // namespace

FccLattice::FccLattice(std::size_t atoms, std::uint64_t seed)
    : atoms_(atoms), side_(math::cbrt(static_cast<double>(atoms) / density)), random_(seed, "fcc lattice") {
    // The fewest cells, as near a cube as can be, that have a site for each atom.
    while (4 * cells_[0] * cells_[1] * cells_[2] < atoms) {
        ++*std::ranges::min_element(cells_);
    }
    const auto count = static_cast<double>(atoms);
    Random for_mean(random_);
    for (std::size_t i = 0; i < atoms; ++i) {
        const Velocity v = draw_velocity(for_mean);
        mean_ = {mean_.x + (v.x / count), mean_.y + (v.y / count), mean_.z + (v.z / count)};
    }
    Random for_scale(random_);
    double squared_speeds = 0;
    for (std::size_t i = 0; i < atoms; ++i) {
        const Velocity drawn = draw_velocity(for_scale);
        const Velocity v{drawn.x - mean_.x, drawn.y - mean_.y, drawn.z - mean_.z};
        squared_speeds += (v.x * v.x) + (v.y * v.y) + (v.z * v.z);
    }
    scale_ = squared_speeds > 0 ? std::sqrt(temperature * ((3 * count) - 3) / squared_speeds) : 0;
}

Atom FccLattice::next() {
    constexpr std::array<Position, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
    const std::size_t vacancies = (4 * cells_[0] * cells_[1] * cells_[2]) - atoms_;
    const std::size_t site = given_ + (given_ * vacancies / atoms_);
    ++given_;
    const std::size_t cell = site / 4;
    const auto along = [&](std::size_t axis, std::size_t index, double shift) {
        return (static_cast<double>(index % cells_[axis]) + shift) * side_ / static_cast<double>(cells_[axis]);
    };
    const Position shift = basis[site % 4];
    const Velocity v = draw_velocity(random_);
    return {
        {along(0, cell, shift.x), along(1, cell / cells_[0], shift.y), along(2, cell / cells_[0] / cells_[1], shift.z)},
        {(v.x - mean_.x) * scale_, (v.y - mean_.y) * scale_, (v.z - mean_.z) * scale_}};
}

Configuration fcc_lattice(std::size_t atoms, std::uint64_t seed) {
    FccLattice lattice(atoms, seed);
    Configuration all{.atoms = std::vector<Atom>(atoms), .box = lattice.box(), .masses = {}, .species = {}};
    std::ranges::generate(all.atoms, [&lattice] { return lattice.next(); });
    return all;
}

} // namespace shoal::scenarios::particles
