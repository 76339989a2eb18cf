#pragma once

#include "estimates.hpp"

namespace shoal::detail {

/// Lays a plan's moves out as steps.
class ChainBuilder {
public:
    explicit ChainBuilder(std::size_t expected_steps) { steps_.reserve(expected_steps); }

    /// `rows` are expected to leave it.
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

/// A chain of that one step, which keeps all its rows.
[[nodiscard]] Chain chain_of(Step step);

} // namespace shoal::detail
