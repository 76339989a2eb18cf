#include "command/state_check.hpp"

#include "versions/imports.hpp"

#include <shoal/kernel/untyped.hpp>

#include <shoal/kernel/detail/views/type_view.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace shoal::command {
namespace {

/// Reading every field costs as much as several steps of the lightest scenario.
constexpr std::uint64_t steps_between_scans = 1024;

template <std::floating_point Real>
bool are_finite(std::span<const Real> values) {
    // With no early exit the loop vectorises.
    unsigned others = 0;
    for (const Real value : values) {
        others |= std::abs(value) <= std::numeric_limits<Real>::max() ? 0U : 1U;
    }
    return others == 0;
}

/// Returns the name of a field of this type that is infinite or NaN somewhere, or nothing.
std::string non_finite_field(World& world, const ComponentType& type) {
    std::vector<FieldLayout> fields = type.layout().fields;
    std::erase_if(
        fields, [](const FieldLayout& field) { return field.type != FieldType::f32 && field.type != FieldType::f64; });
    std::string found;
    if (!fields.empty()) {
        Untyped(world).each({.reads = {type}, .on_or_off = true}, [&](const UntypedRows& rows) {
            for (const FieldLayout& field : fields) {
                if (found.empty() &&
                    !(field.type == FieldType::f32 ? are_finite(rows.read<float>(type, field.name))
                                                   : are_finite(rows.read<double>(type, field.name)))) {
                    found = type.name() + "::" + field.name;
                }
            }
        });
    }
    return found;
}

struct Motion {
    double kinetic_energy = 0;
    double top_speed = 0;
};

Motion motion_of(const World& world) {
    double twice_energy = 0;
    double top_square = 0;
    using namespace scenarios::particles;
    each_atom<Mass>(world, [&](Entity /*entity*/, const Atom& atom, const Mass* mass) {
        const Velocity& v = atom.velocity;
        const double square = (v.x * v.x) + (v.y * v.y) + (v.z * v.z);
        twice_energy += mass != nullptr ? mass->value * square : square;
        top_square = std::max(top_square, square);
    });
    return {twice_energy / 2, std::sqrt(top_square)};
}

} // namespace

StateCheck::StateCheck(Simulation& simulation)
    : simulation_(simulation), motion_step_(simulation.steps), fields_step_(simulation.steps) {
    check_fields();
    if (simulation.scenario->populate_atoms != nullptr) {
        Limits saved{};
        std::istringstream note(simulation.saved_note("limits"));
        limits_ = note >> saved.kinetic_energy >> saved.speed ? saved : limits_of_start();
    }
}

StateCheck::Limits StateCheck::limits_of_start() const {
    World copy = simulation_.world;
    const auto start = versions::measure_particles.on(simulation_.simd)(copy, simulation_.schedule.settings());
    const auto [cutoff, dt] = copy.resource<scenarios::particles::Parameters>();
    // What the dynamics conserve is the energy of a potential that is shifted to 0 at the cutoff.
    const double shift = start.pairs != 0 ? 4 * (std::pow(cutoff, -12) - std::pow(cutoff, -6)) : 0;
    const double energy = start.kinetic_energy + start.pair_energy - (static_cast<double>(start.pairs) * shift);
    if (!std::isfinite(energy)) {
        throw Error(fmt::format("the energy is not finite {}: two atoms lie on top of each other, or one is too fast",
                                steps_since(simulation_.steps)));
    }
    // A perfect crystal binds each atom by 8.61, so motion can't draw more than that from the potential.
    constexpr double deepest_binding = 9;
    constexpr double room_for_drift = 1.5;
    // One atom that runs away hardly shows in a large sum. It shows by jumping into the cores of others, whose
    // diameter is 1. A fast start excuses that only so far.
    constexpr double longest_jump = 0.5;
    constexpr double longest_excused_jump = 10;
    return {.kinetic_energy = room_for_drift * (energy + (deepest_binding * static_cast<double>(copy.count()))),
            .speed = std::min((longest_jump / dt) + (2 * motion_of(copy).top_speed), longest_excused_jump / dt)};
}

void StateCheck::after_step() {
    // This pass is serial, so it is spread out where a step has enough work for many threads.
    const std::uint64_t steps_between = std::clamp<std::uint64_t>(simulation_.world.count() / 4096, 1, 16);
    if (simulation_.steps - motion_step_ >= steps_between) {
        check_motion();
    }
    if (simulation_.steps - fields_step_ >= steps_between_scans) {
        check_fields();
    }
}

void StateCheck::check_now() {
    if (motion_step_ != simulation_.steps) {
        check_motion();
    }
    if (fields_step_ != simulation_.steps) {
        check_fields();
    }
}

void StateCheck::add_notes(SnapshotNotes& notes) const {
    if (limits_) {
        notes["limits"] = fmt::format("{} {}", limits_->kinetic_energy, limits_->speed);
    }
}

void StateCheck::check_motion() {
    if (limits_) {
        const Motion motion = motion_of(simulation_.world);
        std::string sign;
        if (!std::isfinite(motion.kinetic_energy)) {
            sign = "its kinetic energy is not finite";
        } else if (motion.kinetic_energy > limits_->kinetic_energy) {
            sign = fmt::format("its kinetic energy is {:.3g}, and its start allows at most {:.3g}",
                               motion.kinetic_energy, limits_->kinetic_energy);
        } else if (motion.top_speed > limits_->speed) {
            sign = fmt::format("an atom has the speed {:.3g}, and the time step allows at most {:.3g}",
                               motion.top_speed, limits_->speed);
        }
        if (!sign.empty()) {
            throw Error(fmt::format("the run blew up {}: {}. Start again with a smaller --dt, or with atoms that don't "
                                    "overlap",
                                    steps_since(motion_step_), sign));
        }
    }
    motion_step_ = simulation_.steps;
}

void StateCheck::check_fields() {
    for (const detail::TypeInfo* type : detail::TypeView(detail::storage_of(simulation_.world)).all()) {
        if (const std::string field = non_finite_field(simulation_.world, ComponentType(*type)); !field.empty()) {
            throw Error(fmt::format("the state went non-finite {}: {} is infinite or NaN. Start from a sound state",
                                    steps_since(fields_step_), field));
        }
    }
    fields_step_ = simulation_.steps;
}

std::string StateCheck::steps_since(std::uint64_t last_sound) const {
    if (last_sound + 1 == simulation_.steps) {
        return fmt::format("in step {}", simulation_.steps);
    }
    return last_sound == simulation_.steps ? fmt::format("by step {}", simulation_.steps)
                                           : fmt::format("after step {} and by step {}", last_sound, simulation_.steps);
}

} // namespace shoal::command
