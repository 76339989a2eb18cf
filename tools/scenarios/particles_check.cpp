#include "scenarios/particles.hpp"

#include <shoal/kernel/math.hpp>

#include <charconv>
#include <cmath>
#include <sstream>

namespace shoal::scenarios::particles {
namespace {

struct Motion {
    void merge(const Motion& more) noexcept {
        kinetic_energy += more.kinetic_energy;
        top_speed = std::max(top_speed, more.top_speed);
    }

    double kinetic_energy = 0;
    double top_speed = 0;
};

Motion motion_of(const World& world) {
    double twice_energy = 0;
    double top_square = 0;
    each_atom<Mass>(world, [&](Entity /*entity*/, const Atom& atom, const Mass* mass) {
        const Velocity& v = atom.velocity;
        const double square = (v.x * v.x) + (v.y * v.y) + (v.z * v.z);
        twice_energy += mass != nullptr ? mass->value * square : square;
        top_square = std::max(top_square, square);
    });
    return {twice_energy / 2, std::sqrt(top_square)};
}

/// A stable integration stays below these.
Motion limits_of_start(const harness::Survey& survey) {
    const Measurements start = measure(survey);
    const auto [cutoff, dt] = survey.resource<Parameters>();
    // What the dynamics conserve is the energy of a potential that is shifted to 0 at the cutoff.
    const double shift = start.pairs != 0 ? 4 * (math::pow(cutoff, -12) - math::pow(cutoff, -6)) : 0;
    const double energy = start.kinetic_energy + start.pair_energy - (static_cast<double>(start.pairs) * shift);
    // A perfect crystal binds each atom by 8.61, so motion can't draw more than that from the potential.
    constexpr double deepest_binding = 9;
    constexpr double room_for_drift = 1.5;
    // One atom that runs away hardly shows in a large sum. It shows by jumping into the cores of others, whose
    // diameter is 1. A fast start excuses that only so far.
    constexpr double longest_jump = 0.5;
    constexpr double longest_excused_jump = 10;
    return {room_for_drift * (energy + (deepest_binding * static_cast<double>(survey.count()))),
            std::min((longest_jump / dt) + (2 * survey.sum(&motion_of).top_speed), longest_excused_jump / dt)};
}

std::string with_digits(double number, int digits) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::general, digits).ptr};
}

/// The neighbour list is made for one cutoff.
void check_parameters(const Parameters& parameters, SnapshotNotes& notes) {
    if (parameters.dt <= 0 || parameters.cutoff <= 0) {
        throw Error("the time step and the cutoff must be positive");
    }
    const std::string cutoff = with_digits(parameters.cutoff, 17);
    if (notes.try_emplace("cutoff", cutoff).first->second != cutoff) {
        throw Error("a resumed run keeps its cutoff: start again to change it");
    }
}

} // namespace

std::string sign_of_blow_up(const harness::Survey& survey, SnapshotNotes& notes) {
    check_parameters(survey.resource<Parameters>(), notes);
    Motion limits;
    if (std::istringstream saved(notes["limits"]); !(saved >> limits.kinetic_energy >> limits.top_speed)) {
        limits = limits_of_start(survey);
        notes["limits"] = with_digits(limits.kinetic_energy, 17) + ' ' + with_digits(limits.top_speed, 17);
        return std::isfinite(limits.kinetic_energy)
                   ? ""
                   : "the energy is not finite, since two atoms lie on top of each other or one is too fast";
    }
    const Motion motion = survey.sum(&motion_of);
    std::string sign;
    if (!std::isfinite(motion.kinetic_energy)) {
        sign = "its kinetic energy is not finite";
    } else if (motion.kinetic_energy > limits.kinetic_energy) {
        sign = "its kinetic energy is " + with_digits(motion.kinetic_energy, 3) + ", and its start allows at most " +
               with_digits(limits.kinetic_energy, 3);
    } else if (motion.top_speed > limits.top_speed) {
        sign = "an atom has the speed " + with_digits(motion.top_speed, 3) + ", and the time step allows at most " +
               with_digits(limits.top_speed, 3);
    }
    return sign.empty() ? sign : sign + ". Start again with a smaller --dt, or with atoms that don't overlap";
}

} // namespace shoal::scenarios::particles
