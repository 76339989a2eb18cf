#pragma once

// A beam search over the sets of clauses that are settled. For a query of a few sources the beam holds every such set,
// so the plan is the cheapest there is by the estimates.

#include "chain_builder.hpp"

#include <array>
#include <forward_list>
#include <map>
#include <memory_resource>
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
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): the arena's buffer is raw memory.
    Planner(const Pattern& pattern, const LiveCounts& counts) : pattern_(pattern), counts_(counts) {}

    SharedChain plan_group(GroupId group, SlotSet bound, Goal goal);

private:
    using Moves = SmallVector<Move, 8>;

    struct Node {
        Progress progress;
        Move move;
        const Node* previous;
    };
    using Level = std::pmr::vector<Node*>;
    /// The nodes by how much is left to do, which each move lessens.
    using Levels = std::pmr::map<std::size_t, Level, std::greater<>>;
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

    static double score(const Node* node) noexcept;
    const Node* search(const Task& task);

    void keep_if_best(Level& level, Node&& node);
    static void keep_only_best(Levels& levels, std::size_t left);

    Chain lay_out(const Node* last, Goal goal);
    Step with_end_test(Step walk, const Progress& after_it, Goal goal);
    std::vector<std::vector<Chain>> branches_of(const Step& fork, Goal goal);

    // In moves.cpp.
    Moves moves_from(const Progress& progress, Goal goal);

    static ClauseSet only(ClauseId id) { return ClauseSet().set(id); }

    Step check_step(ClauseId id, const Clause& clause);

    void add_binding_moves(ClauseId id, const Clause& clause, const Progress& progress, Moves& moves) const;
    [[nodiscard]] LinkSide side_towards(ClauseId id, SourceSlot slot) const noexcept;

    [[nodiscard]] bool has_one_far_end(LinkSide side) const noexcept;
    [[nodiscard]] Move expansion(SourceSlot slot, const Progress& progress) const;

    void add_forks(const Progress& progress, bool only_optional_remain, Moves& moves);
    void add_products(const Progress& progress, Goal goal, Moves& moves);

    const Pattern& pattern_;
    const LiveCounts& counts_;
    /// The planner's own containers take their memory from here. A small query needs no more than the buffer.
    std::array<std::byte, 8192> buffer_;
    std::pmr::monotonic_buffer_resource arena_{buffer_.data(), buffer_.size()};
    std::pmr::forward_list<Node> nodes_{&arena_};
    std::pmr::unordered_map<ClauseSet, std::pmr::map<std::pair<SlotSet, Goal>, SharedChain>> chains_{&arena_};
    std::size_t effort_ = 0;
};

} // namespace shoal::detail
