#pragma once

// The planner's moves, and what each is expected to cost and to leave. A source's values under one clause are taken to
// lie among its values under any clause that allows more. Then the rows that some clauses leave don't depend on their
// order, so two ways to the same clauses differ only in cost.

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
    /// Their rows come in about the order of their indices.
    SlotSet scanned = 0;
    double rows = 1;
    double cost = 0;
    /// How many values each bound source takes.
    std::array<double, most_sources> distinct{};
};

[[nodiscard]] Progress after(Progress progress, const Move& move, const Pattern& pattern, const LiveCounts& counts);

} // namespace shoal::detail
