#include "scenarios/particles.hpp"

#include <shoal/kernel/math.hpp>
#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <cmath>

namespace shoal::scenarios::particles {
namespace {

constexpr double density = 0.8442;
constexpr double temperature = 1.44;

/// The fewest cells, as near a cube as can be, that have a site for each atom.
std::array<std::size_t, 3> cells_for(std::size_t atoms) {
    std::array<std::size_t, 3> cells{1, 1, 1};
    while (4 * cells[0] * cells[1] * cells[2] < atoms) {
        ++*std::ranges::min_element(cells);
    }
    return cells;
}

/// Leaves no net momentum.
void set_temperature(std::vector<Atom>& atoms) {
    const auto count = static_cast<double>(atoms.size());
    Velocity mean{};
    for (const auto& [position, v] : atoms) {
        mean = {mean.x + (v.x / count), mean.y + (v.y / count), mean.z + (v.z / count)};
    }
    double squared_speeds = 0;
    for (auto& [position, v] : atoms) {
        v = {v.x - mean.x, v.y - mean.y, v.z - mean.z};
        squared_speeds += (v.x * v.x) + (v.y * v.y) + (v.z * v.z);
    }
    const double scale = squared_speeds > 0 ? std::sqrt(temperature * ((3 * count) - 3) / squared_speeds) : 0;
    for (auto& [position, v] : atoms) {
        v = {v.x * scale, v.y * scale, v.z * scale};
    }
}

} // namespace

Configuration fcc_lattice(std::size_t atoms, std::uint64_t seed) {
    constexpr std::array<Position, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
    const double side = math::cbrt(static_cast<double>(atoms) / density);
    const std::array<std::size_t, 3> cells = cells_for(atoms);
    const std::size_t vacancies = (4 * cells[0] * cells[1] * cells[2]) - atoms;

    Configuration lattice{.atoms = std::vector<Atom>(atoms), .box = {side, side, side}, .masses = {}, .species = {}};
    Random random(seed, "fcc lattice");
    for (std::size_t i = 0; i < atoms; ++i) {
        const std::size_t site = i + (i * vacancies / atoms);
        const std::size_t cell = site / 4;
        const auto along = [&](std::size_t axis, std::size_t index, double shift) {
            return (static_cast<double>(index % cells[axis]) + shift) * side / static_cast<double>(cells[axis]);
        };
        const Position shift = basis[site % 4];
        lattice.atoms[i] = {{along(0, cell, shift.x), along(1, cell / cells[0], shift.y),
                             along(2, cell / cells[0] / cells[1], shift.z)},
                            {random.normal<double>(), random.normal<double>(), random.normal<double>()}};
    }
    set_temperature(lattice.atoms);
    return lattice;
}

} // namespace shoal::scenarios::particles
