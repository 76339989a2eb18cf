// Lists the moves that a partial plan can make next.

#include "planner.hpp"

namespace shoal::detail {

Planner::Moves Planner::moves_from(const Progress& progress, Goal goal) {
    Moves moves;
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

Step Planner::check_step(ClauseId id, const Clause& clause) {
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

void Planner::add_binding_moves(ClauseId id, const Clause& clause, const Progress& progress, Moves& moves) const {
    const SlotSet binds = clause.groups.empty() ? bindable_by(pattern_, clause, progress.bound) : 0;
    if (binds == 0) {
        return;
    }
    const SourceSlot slot = first_slot(binds);
    if (clause.kind == ClauseKind::linked) {
        moves.push_back({{Action::scan_group, id, slot, {{id, clause.end, slot}}}, only(id), binds});
    } else if (clause.kind != ClauseKind::link && clause.kind != ClauseKind::path) {
        const Action other = clause.kind == ClauseKind::near ? Action::find_near : Action::copy;
        moves.push_back({{clause.kind == ClauseKind::filter ? Action::scan_block : other, id, slot}, only(id), binds});
    } else if ((clause.uses & progress.bound) == 0) {
        for (const LinkEnd end : {as_source, as_target}) {
            const SourceSlot start = clause.slots[end];
            moves.push_back({{Action::scan_group, id, start, {{id, end, start}}}, {}, slot_bit(start)});
        }
    } else if (const LinkSide side = side_towards(id, slot); clause.kind == ClauseKind::path || has_one_far_end(side)) {
        moves.push_back(
            {{clause.kind == ClauseKind::path ? Action::walk : Action::follow, id, slot, {side}}, only(id), binds});
    } else if (Move move = expansion(slot, progress); move.step.clause == id) {
        moves.push_back(std::move(move));
    }
}

LinkSide Planner::side_towards(ClauseId id, SourceSlot slot) const noexcept {
    const LinkEnd end = pattern_.clauses[id].slots[as_source] == slot ? as_target : as_source;
    return {id, end, pattern_.clauses[id].slots[end]};
}

bool Planner::has_one_far_end(LinkSide side) const noexcept {
    return side.end == as_source && counts_.clauses[side.clause].is_exclusive;
}

/// Binds a source by all the lists that lead to it, at once.
Move Planner::expansion(SourceSlot slot, const Progress& progress) const {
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
void Planner::add_forks(const Progress& progress, bool only_optional_remain, Moves& moves) {
    for_each_clause(progress.remaining, [&](ClauseId id, const Clause& clause) {
        const SlotSet binds = clause.kind == ClauseKind::any ? bindable_by(pattern_, clause, progress.bound) : 0;
        const bool is_due = only_optional_remain || is_greedy() ? moves.empty() : true;
        if (is_due && (binds != 0 || only_optional_remain)) {
            Move fork{{Action::fork, id}, only(id), binds};
            for (const GroupId group : clause.groups) {
                fork.step.chains.push_back(plan_group(group, progress.bound & clause.uses, Goal::tuples));
            }
            moves.push_back(std::move(fork));
        }
    });
}

/// Clauses that share no unbound source with the rest can be counted apart from them.
void Planner::add_products(const Progress& progress, Goal goal, Moves& moves) {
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
            moves.push_back(
                {{.action = action, .weighs = goal == Goal::count, .chains = {plan({clauses, progress.bound, goal})}},
                 clauses});
        }
    }
}

} // namespace shoal::detail
