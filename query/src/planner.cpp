// A beam search over the sets of clauses that are settled. For a query of a few sources the beam holds every such set,
// so the plan is the cheapest there is by the estimates.

#include "chain_builder.hpp"

#include <map>
#include <unordered_map>

namespace shoal::detail {
namespace {

constexpr std::size_t beam_width = 96;
/// After weighing this many moves the planner turns greedy, which bounds its time on any query.
constexpr std::size_t most_effort = 40'000;
constexpr double cost_per_tuple = 2;

/// Some clauses to be planned, after some sources are bound.
struct Task {
    ClauseSet clauses;
    SlotSet bound;
    Goal goal;
};

class Planner {
public:
    Planner(const Pattern& pattern, const LiveCounts& counts) : pattern_(pattern), counts_(counts) {}

    SharedChain plan_group(GroupId group, SlotSet bound, Goal goal) {
        ClauseSet clauses;
        for (const ClauseId id : pattern_.groups[group].clauses) {
            const Clause& clause = pattern_.clauses[id];
            const bool is_idle = clause.kind == ClauseKind::optional
                                     ? goal == Goal::any || pattern_.groups[clause.groups[0]].shown == 0
                                     : clause.is_bare_filter() && counts_.clauses[id].size == 0;
            clauses[id] = !is_idle;
        }
        return plan({clauses, bound, goal});
    }

private:
    struct Node {
        Progress progress;
        Move move;
        std::shared_ptr<const Node> previous;
    };
    using SharedNode = std::shared_ptr<const Node>;

    [[nodiscard]] bool is_greedy() const noexcept { return effort_ > most_effort; }

    void for_each_clause(const ClauseSet& set, const std::invocable<ClauseId, const Clause&> auto& visit) const {
        for (ClauseId id = 0; id < pattern_.clauses.size(); ++id) {
            if (set[id]) {
                visit(id, pattern_.clauses[id]);
            }
        }
    }

    [[nodiscard]] SlotSet used_by(const ClauseSet& set) const {
        SlotSet used = 0;
        for_each_clause(set, [&](ClauseId, const Clause& clause) { used |= clause.uses; });
        return used;
    }

    SharedChain plan(Task task) {
        task.bound &= used_by(task.clauses);
        SharedChain& chain = chains_[task.clauses][{task.bound, task.goal}];
        if (!chain) {
            chain = std::make_shared<const Chain>(lay_out(search(task), task.goal));
        }
        return chain;
    }

    static double score(const SharedNode& node) noexcept {
        return node->progress.cost + (cost_per_tuple * node->progress.rows);
    }

    SharedNode search(const Task& task) {
        Progress start{task.clauses, task.bound};
        for_each_slot(task.bound, [&](SourceSlot slot) { start.distinct[slot] = 1; });
        const SlotSet wanted = used_by(task.clauses);
        // By how much is left to do, which each move lessens.
        std::map<std::size_t, std::vector<SharedNode>, std::greater<>> levels;
        const auto offer = [&](Node node) {
            const Progress& now = node.progress;
            const std::size_t left =
                now.remaining.count() + std::popcount(used_by(now.remaining) & wanted & ~now.bound);
            keep_if_best(levels[left], std::move(node));
        };
        offer({start, {{Action::finish}}, nullptr});
        for (auto& [left, nodes] : levels) {
            std::ranges::sort(nodes, {}, score);
            for (std::size_t i = 0; left != 0 && i < std::min(nodes.size(), is_greedy() ? 1 : beam_width); ++i) {
                for (Move& move : moves_from(nodes[i]->progress, task.goal)) {
                    ++effort_;
                    offer({after(nodes[i]->progress, move, pattern_, counts_), std::move(move), nodes[i]});
                }
            }
            if (is_greedy() && left != 0) {
                keep_only_best(levels, left);
            }
        }
        return levels.at(0).front();
    }

    static void keep_if_best(std::vector<SharedNode>& level, Node node) {
        const auto rival = std::ranges::find_if(level, [&](const SharedNode& other) {
            return other->progress.remaining == node.progress.remaining &&
                   other->progress.bound == node.progress.bound && other->progress.scanned == node.progress.scanned;
        });
        if (rival == level.end()) {
            level.push_back(std::make_shared<const Node>(std::move(node)));
        } else if (node.progress.cost < (*rival)->progress.cost) {
            *rival = std::make_shared<const Node>(std::move(node));
        }
    }

    static void keep_only_best(std::map<std::size_t, std::vector<SharedNode>, std::greater<>>& levels,
                               std::size_t left) {
        SharedNode best;
        std::size_t best_level = 0;
        for (auto level = levels.upper_bound(left); level != levels.end(); ++level) {
            for (const SharedNode& node : std::exchange(level->second, {})) {
                if (!best || score(node) < score(best)) {
                    best = node;
                    best_level = level->first;
                }
            }
        }
        if (best) {
            levels[best_level] = {best};
        }
    }

    std::vector<Move> moves_from(const Progress& progress, Goal goal) {
        std::vector<Move> moves;
        ClauseSet required = progress.remaining;
        for_each_clause(progress.remaining, [&](ClauseId id, const Clause& clause) {
            if (clause.kind == ClauseKind::optional && goal == Goal::tuples) {
                required[id] = false;
            } else if (includes_all(progress.bound, clause.uses)) {
                moves.push_back({check_step(id, clause), only(id)});
            } else {
                add_binding_moves(id, clause, progress, moves);
            }
        });
        for (Move& move : moves) {
            move.step.only_counts = goal != Goal::tuples && move.binds != 0 && move.step.action < Action::copy &&
                                    move.step.action != Action::follow &&
                                    (used_by(progress.remaining & ~move.settles) & move.binds) == 0;
            move.step.weighs = goal == Goal::count && (move.step.only_counts || move.step.action == Action::multiply);
        }
        if (!is_greedy() || moves.empty()) {
            add_forks(progress, required.none(), moves);
        }
        if (!is_greedy() && goal != Goal::tuples) {
            add_products(progress, goal, moves);
        }
        return moves;
    }

    static ClauseSet only(ClauseId id) { return ClauseSet().set(id); }

    Step check_step(ClauseId id, const Clause& clause) {
        // In the order of ClauseKind.
        constexpr std::array actions{Action::check_filter, Action::check_link, Action::check_linked, Action::check_path,
                                     Action::check_order,  Action::check_near, Action::check_test,   Action::check_none,
                                     Action::check_any,    Action::multiply};
        Step step{actions[static_cast<std::size_t>(clause.kind)], id};
        if (clause.kind == ClauseKind::linked) {
            step.sides = {{id, clause.end, clause.slots[0]}};
        } else if (clause.kind == ClauseKind::link || clause.kind == ClauseKind::path) {
            // The end with more entities has the shorter lists.
            const ClauseCounts& counts = counts_.clauses[id];
            const LinkEnd end = counts.linked[as_target] > counts.linked[as_source] ? as_target : as_source;
            step.sides = {{id, end, clause.slots[end]}};
        }
        for (const GroupId group : clause.groups) {
            step.chains.push_back(
                plan_group(group, clause.uses, clause.kind == ClauseKind::optional ? Goal::count : Goal::any));
        }
        return step;
    }

    void add_binding_moves(ClauseId id, const Clause& clause, const Progress& progress,
                           std::vector<Move>& moves) const {
        const SlotSet binds = clause.groups.empty() ? bindable_by(pattern_, clause, progress.bound) : 0;
        if (binds == 0) {
            return;
        }
        const SourceSlot slot = first_slot(binds);
        if (clause.kind == ClauseKind::linked) {
            moves.push_back({{Action::scan_group, id, slot, {{id, clause.end, slot}}}, only(id), binds});
        } else if (clause.kind != ClauseKind::link && clause.kind != ClauseKind::path) {
            const Action other = clause.kind == ClauseKind::near ? Action::find_near : Action::copy;
            moves.push_back(
                {{clause.kind == ClauseKind::filter ? Action::scan_block : other, id, slot}, only(id), binds});
        } else if ((clause.uses & progress.bound) == 0) {
            for (const LinkEnd end : {as_source, as_target}) {
                const SourceSlot start = clause.slots[end];
                moves.push_back({{Action::scan_group, id, start, {{id, end, start}}}, {}, slot_bit(start)});
            }
        } else if (const LinkSide side = side_towards(id, slot);
                   clause.kind == ClauseKind::path || has_one_far_end(side)) {
            moves.push_back(
                {{clause.kind == ClauseKind::path ? Action::walk : Action::follow, id, slot, {side}}, only(id), binds});
        } else if (Move move = expansion(slot, progress); move.step.clause == id) {
            moves.push_back(std::move(move));
        }
    }

    [[nodiscard]] LinkSide side_towards(ClauseId id, SourceSlot slot) const noexcept {
        const LinkEnd end = pattern_.clauses[id].slots[as_source] == slot ? as_target : as_source;
        return {id, end, pattern_.clauses[id].slots[end]};
    }

    [[nodiscard]] bool has_one_far_end(LinkSide side) const noexcept {
        return side.end == as_source && counts_.clauses[side.clause].is_exclusive;
    }

    /// Binds a source by all the lists that lead to it, at once.
    [[nodiscard]] Move expansion(SourceSlot slot, const Progress& progress) const {
        Move move{{Action::expand, not_found, slot}, {}, slot_bit(slot)};
        for_each_clause(progress.remaining, [&](ClauseId id, const Clause& clause) {
            if (clause.kind == ClauseKind::link && (clause.uses & ~progress.bound) == move.binds &&
                clause.uses != move.binds) {
                move.step.clause = std::min(move.step.clause, id);
                move.step.sides.push_back(side_towards(id, slot));
                move.settles[id] = true;
            }
        });
        return move;
    }

    /// Optional groups come last, since no other clause needs what they bind.
    void add_forks(const Progress& progress, bool only_optional_remain, std::vector<Move>& moves) {
        for_each_clause(progress.remaining, [&](ClauseId id, const Clause& clause) {
            const SlotSet binds = clause.kind == ClauseKind::any ? bindable_by(pattern_, clause, progress.bound) : 0;
            const bool is_due = only_optional_remain || is_greedy() ? moves.empty() : true;
            if (is_due && (binds != 0 || only_optional_remain)) {
                moves.push_back({{Action::fork, id}, only(id), binds});
                for (const GroupId group : clause.groups) {
                    moves.back().step.chains.push_back(plan_group(group, progress.bound & clause.uses, Goal::tuples));
                }
            }
        });
    }

    /// Clauses that share no unbound source with the rest can be counted apart from them.
    void add_products(const Progress& progress, Goal goal, std::vector<Move>& moves) {
        const SlotSet unbound = used_by(progress.remaining) & ~progress.bound;
        for (SlotSet rest = unbound; rest != 0;) {
            SlotSet part = slot_bit(first_slot(rest));
            ClauseSet clauses;
            for (SlotSet before = 0; before != part;) {
                before = part;
                for_each_clause(progress.remaining, [&](ClauseId id, const Clause& clause) {
                    clauses[id] = (clause.uses & part) != 0;
                    part |= clauses[id] ? clause.uses & unbound : 0;
                });
            }
            rest &= ~part;
            if (part != unbound) {
                const Action action = goal == Goal::count ? Action::multiply : Action::check_any;
                moves.push_back({{.action = action,
                                  .weighs = goal == Goal::count,
                                  .chains = {plan({clauses, progress.bound, goal})}},
                                 clauses});
            }
        }
    }

    Chain lay_out(const SharedNode& last, Goal goal) {
        std::vector<const Node*> path;
        for (const Node* node = last.get(); node->previous; node = node->previous.get()) {
            path.insert(path.begin(), node);
        }
        ChainBuilder builder;
        for (const Node* node : path) {
            if (const Step& step = node->move.step; step.action == Action::fork) {
                builder.add_fork(step.clause, branches_of(step, goal), node->progress.rows);
            } else {
                builder.add(step, node->progress.rows);
            }
        }
        return std::move(builder).finish(last->progress.cost);
    }

    /// Each tuple must come from just one branch, and once.
    std::vector<std::vector<Chain>> branches_of(const Step& fork, Goal goal) {
        const Clause& clause = pattern_.clauses[fork.clause];
        std::vector<std::vector<Chain>> branches;
        Step unless_earlier{Action::check_none};
        for (std::size_t i = 0; i < clause.groups.size(); ++i) {
            const ClauseGroup& group = pattern_.groups[clause.groups[i]];
            std::vector<Chain>& branch = branches.emplace_back(1, *fork.chains[i]);
            if (goal == Goal::any) {
                continue;
            }
            if (i != 0) {
                branch.push_back(chain_of(unless_earlier));
            }
            if (clause.kind == ClauseKind::any && group.shown != 0) {
                const SharedChain witness = plan_group(clause.groups[i], clause.uses, Goal::tuples);
                branch.push_back(
                    chain_of({.action = Action::check_first_witness, .chains = {witness}, .slots = group.shown}));
            }
            unless_earlier.chains.push_back(plan_group(clause.groups[i], clause.uses, Goal::any));
        }
        if (clause.kind == ClauseKind::optional) {
            const SlotSet shown = pattern_.groups[clause.groups[0]].shown;
            branches.push_back({chain_of(unless_earlier), chain_of({.action = Action::blank, .slots = shown})});
        }
        return branches;
    }

    const Pattern& pattern_;
    const LiveCounts& counts_;
    std::unordered_map<ClauseSet, std::map<std::pair<SlotSet, Goal>, SharedChain>> chains_;
    std::size_t effort_ = 0;
};

} // namespace

SharedChain make_plan(const Pattern& pattern, const LiveCounts& counts, SlotSet pinned, Goal goal) {
    return Planner(pattern, counts).plan_group(Pattern::root, pinned, goal);
}

} // namespace shoal::detail
