#pragma once

#include "harness/subject.hpp"

namespace shoal::harness {

/// The name of a field that is infinite or NaN somewhere, among the components or else the grids. Empty if none is.
[[nodiscard]] std::string non_finite_field(World& world, const Model& model, bool in_grids);

/// Finds a state that has gone non-finite or blown up, and throws an error that names the step.
class StateCheck {
public:
    /// Checks the starting state.
    explicit StateCheck(Subject& subject);

    /// Checks only every so many steps, so that the cost per step is negligible.
    void after_step();
    /// Call this before a row or a frame is written.
    void before_record(bool is_frame);
    /// Call this before a state is saved or reported. It also reads the grids, which takes a copy of each.
    void check_all();

private:
    void check_now();
    void ask_model();
    void check_fields(bool in_grids = false);
    [[nodiscard]] std::string steps_since(std::uint64_t last_sound) const;

    Subject& subject_;
    /// The last steps at which each check passed.
    std::uint64_t model_step_;
    std::uint64_t fields_step_;
    std::uint64_t grids_step_;
};

} // namespace shoal::harness
