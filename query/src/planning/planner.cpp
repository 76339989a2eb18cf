#include "planner.hpp"

namespace shoal::detail {
namespace {

constexpr std::size_t beam_width = 96;
constexpr double cost_per_tuple = 2;

} // namespace

SharedChain Planner::plan_group(GroupId group, SlotSet bound, Goal goal) {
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

SlotSet Planner::used_by(const ClauseSet& set) const {
    SlotSet used = 0;
    for_each_clause(set, [&](ClauseId, const Clause& clause) { used |= clause.uses; });
    return used;
}

SharedChain Planner::plan(Task task) {
    task.bound &= used_by(task.clauses);
    SharedChain& chain = chains_[task.clauses][{task.bound, task.goal}];
    if (!chain) {
        chain = std::make_shared<const Chain>(lay_out(search(task), task.goal));
    }
    return chain;
}

double Planner::score(const Node* node) noexcept {
    return node->progress.cost + (cost_per_tuple * node->progress.rows);
}

const Planner::Node* Planner::search(const Task& task) {
    Progress start{task.clauses, task.bound};
    for_each_slot(task.bound, [&](SourceSlot slot) { start.distinct[slot] = 1; });
    const SlotSet wanted = used_by(task.clauses);
    Levels levels(&arena_);
    const auto offer = [&](Node&& node) {
        const Progress& now = node.progress;
        const std::size_t left = now.remaining.count() + std::popcount(used_by(now.remaining) & wanted & ~now.bound);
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

void Planner::keep_if_best(Level& level, Node&& node) {
    const auto rival = std::ranges::find_if(level, [&](const Node* other) {
        return other->progress.remaining == node.progress.remaining && other->progress.bound == node.progress.bound &&
               other->progress.scanned == node.progress.scanned;
    });
    if (rival == level.end()) {
        level.push_back(&nodes_.emplace_front(std::move(node)));
    } else if (node.progress.cost < (*rival)->progress.cost) {
        **rival = std::move(node); // No node follows from it yet, since its level is still to come.
    }
}

void Planner::keep_only_best(Levels& levels, std::size_t left) {
    Node* best = nullptr;
    std::size_t best_level = 0;
    for (auto level = levels.upper_bound(left); level != levels.end(); ++level) {
        for (Node* node : level->second) {
            if (best == nullptr || score(node) < score(best)) {
                best = node;
                best_level = level->first;
            }
        }
        level->second.clear();
    }
    if (best != nullptr) {
        levels[best_level] = {best};
    }
}

Chain Planner::lay_out(const Node* last, Goal goal) {
    std::pmr::vector<const Node*> path(&arena_);
    for (const Node* node = last; node->previous != nullptr; node = node->previous) {
        path.insert(path.begin(), node);
    }
    ChainBuilder builder(path.size() + 2);
    for (const Node* node : path) {
        if (const Step& step = node->move.step; step.action == Action::fork) {
            builder.add_fork(step.clause, branches_of(step, goal), node->progress.rows);
        } else if (step.action == Action::walk) {
            builder.add(with_end_test(step, node->progress, goal), node->progress.rows);
        } else {
            builder.add(step, node->progress.rows);
        }
    }
    return std::move(builder).finish(last->progress.cost);
}

Step Planner::with_end_test(Step walk, const Progress& after_it, Goal goal) {
    const SlotSet far_end = slot_bit(walk.slot);
    SlotSet tested = far_end;
    ClauseSet clauses;
    const auto take_if_it_hangs_on = [&](ClauseId id, const Clause& clause) {
        if (clause.kind == ClauseKind::optional || (clause.uses & after_it.bound & ~far_end) != 0 ||
            (clause.uses & tested) == 0) {
            return;
        }
        if (includes_all(tested | (is_greedy() ? 0 : bindable_by(pattern_, clause, tested)), clause.uses)) {
            clauses[id] = true;
            tested |= clause.uses;
        }
    };
    for (SlotSet before = 0; before != tested;) {
        before = tested;
        for_each_clause(after_it.remaining, take_if_it_hangs_on);
    }
    if (clauses.any()) {
        walk.end_test = std::make_shared<const Chain>(
            chain_of({.action = Action::check_any, .chains = {plan({clauses, far_end, Goal::any})}}));
        walk.weighs =
            goal == Goal::count && tested == far_end && (used_by(after_it.remaining & ~clauses) & far_end) == 0;
    }
    return walk;
}

/// Each tuple must come from just one branch, and once.
std::vector<std::vector<Chain>> Planner::branches_of(const Step& fork, Goal goal) {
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

SharedChain make_plan(const Pattern& pattern, const LiveCounts& counts, SlotSet pinned, Goal goal) {
    return Planner(pattern, counts).plan_group(Pattern::root, pinned, goal);
}

} // namespace shoal::detail
