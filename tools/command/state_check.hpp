#pragma once

#include "command/simulation.hpp"

namespace shoal::command {

/// Finds a state that has gone non-finite or blown up, and throws an error that names the step.
class StateCheck {
public:
    /// Checks the starting state.
    explicit StateCheck(Simulation& simulation);

    /// Checks only every so many steps, so that the cost per step is negligible.
    void after_step();
    /// Call this before a state is written or reported.
    void check_now();

    /// Saves the limits, so that a resumed run is held to the same ones.
    void add_notes(SnapshotNotes& notes) const;

private:
    /// A stable integration of `particles` stays below these.
    struct Limits {
        double kinetic_energy;
        double speed;
    };

    [[nodiscard]] Limits limits_of_start() const;
    void check_motion();
    void check_fields();
    [[nodiscard]] std::string steps_since(std::uint64_t last_sound) const;

    Simulation& simulation_;
    std::optional<Limits> limits_;
    /// The last steps at which each check passed.
    std::uint64_t motion_step_;
    std::uint64_t fields_step_;
};

} // namespace shoal::command
