#pragma once

// A beam search over the sets of clauses that are settled. For a query of a few sources the beam holds every such set,
// so the plan is the cheapest there is by the estimates.

#include "chain_builder.hpp"

#include <map>
#include <unordered_map>

namespace shoal::detail {

/// Some clauses to be planned, after some sources are bound.
struct Task {
    ClauseSet clauses;
    SlotSet bound;
    Goal goal;
};

class Planner {
public:
    Planner(const Pattern& pattern, const LiveCounts& counts) : pattern_(pattern), counts_(counts) {}

    SharedChain plan_group(GroupId group, SlotSet bound, Goal goal);

private:
    struct Node {
        Progress progress;
        Move move;
        std::shared_ptr<const Node> previous;
    };
    using SharedNode = std::shared_ptr<const Node>;
    /// By how much is left to do, which each move lessens.
    using Levels = std::map<std::size_t, std::vector<SharedNode>, std::greater<>>;

    /// After weighing this many moves the planner turns greedy, which bounds its time on any query.
    static constexpr std::size_t most_effort = 40'000;

    [[nodiscard]] bool is_greedy() const noexcept { return effort_ > most_effort; }

    void for_each_clause(const ClauseSet& set, const std::invocable<ClauseId, const Clause&> auto& visit) const {
        for (ClauseId id = 0; id < pattern_.clauses.size(); ++id) {
            if (set[id]) {
                visit(id, pattern_.clauses[id]);
            }
        }
    }

    [[nodiscard]] SlotSet used_by(const ClauseSet& set) const;
    SharedChain plan(Task task);

    static double score(const SharedNode& node) noexcept;
    SharedNode search(const Task& task);

    static void keep_if_best(std::vector<SharedNode>& level, Node node);
    static void keep_only_best(Levels& levels, std::size_t left);

    Chain lay_out(const SharedNode& last, Goal goal);
    Step with_end_test(Step walk, const Progress& after_it, Goal goal);
    std::vector<std::vector<Chain>> branches_of(const Step& fork, Goal goal);

    // In moves.cpp.
    std::vector<Move> moves_from(const Progress& progress, Goal goal);

    static ClauseSet only(ClauseId id) { return ClauseSet().set(id); }

    Step check_step(ClauseId id, const Clause& clause);

    void add_binding_moves(ClauseId id, const Clause& clause, const Progress& progress, std::vector<Move>& moves) const;
    [[nodiscard]] LinkSide side_towards(ClauseId id, SourceSlot slot) const noexcept;

    [[nodiscard]] bool has_one_far_end(LinkSide side) const noexcept;
    [[nodiscard]] Move expansion(SourceSlot slot, const Progress& progress) const;

    void add_forks(const Progress& progress, bool only_optional_remain, std::vector<Move>& moves);
    void add_products(const Progress& progress, Goal goal, std::vector<Move>& moves);

    const Pattern& pattern_;
    const LiveCounts& counts_;
    std::unordered_map<ClauseSet, std::map<std::pair<SlotSet, Goal>, SharedChain>> chains_;
    std::size_t effort_ = 0;
};

} // namespace shoal::detail
