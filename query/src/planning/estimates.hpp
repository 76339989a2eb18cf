#pragma once

// The planner's cost model: what each move is expected to cost, and how many rows it leaves. It assumes containment: a
// source's values under one clause lie among its values under any clause that allows more. The rows that a set of
// clauses leaves then don't depend on their order, so two ways to the same set differ only in cost.

#include "plan.hpp"

#include <bitset>

namespace shoal::detail {

/// Each written term can bring a filter for each source that is new in it.
using ClauseSet = std::bitset<most_terms + most_sources>;

/// One step, or for a group the steps that `ChainBuilder` makes of it.
struct Move {
    Step step;
    ClauseSet settles{}; // NOLINT(readability-redundant-member-init): it may be left out.
    SlotSet binds = 0;
};

/// Where a plan stands after some moves.
struct Progress {
    ClauseSet remaining;
    SlotSet bound = 0;
    /// The sources that a scan has bound, whose rows come roughly in the order of their indices.
    SlotSet scanned = 0;
    double rows = 1;
    double cost = 0;
    /// How many values each bound source takes.
    std::array<double, most_sources> distinct{};
};

[[nodiscard]] Progress after(Progress progress, const Move& move, const Pattern& pattern, const LiveCounts& counts);

} // namespace shoal::detail
