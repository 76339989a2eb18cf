#pragma once

#include "harness/subject.hpp"

namespace shoal::harness {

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
    void check_fields();
    [[noreturn]] void refuse_field(const std::string& field, std::uint64_t last_sound) const;
    [[nodiscard]] std::string steps_since(std::uint64_t last_sound) const;

    Subject& subject_;
    /// The last steps at which each check passed.
    std::uint64_t model_step_;
    std::uint64_t fields_step_;
    std::uint64_t grids_step_;
};

} // namespace shoal::harness
