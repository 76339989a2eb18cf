#pragma once

// Lays out the moves that the planner has chosen as a chain of steps.

#include "estimates.hpp"

namespace shoal::detail {

/// Steps are appended in the order in which they will run.
class ChainBuilder {
public:
    explicit ChainBuilder(std::size_t expected_steps) { steps_.reserve(expected_steps); }

    /// `rows` is the estimate of how many rows leave the step.
    void add(Step step, double rows);
    /// Each branch is some chains, one after the other.
    void add_fork(ClauseId clause, const std::vector<std::vector<Chain>>& branches, double rows);
    [[nodiscard]] Chain finish(double cost) &&;

private:
    std::vector<Step> steps_;
    double rows_ = 1;
    /// By slot, how many steps came before the one that bound it.
    std::array<std::size_t, most_sources> bound_at_{};
};

/// Returns a chain of a single step, which is taken to keep all its rows.
[[nodiscard]] Chain chain_of(Step step);

} // namespace shoal::detail
