// Works out which sources each group of a query can bind, and refuses a query that leaves one unbound.

#include "pattern.hpp"

#include <shoal/kernel/error.hpp>

#include <map>

namespace shoal::detail {
namespace {

class Binder {
public:
    explicit Binder(const Pattern& pattern) : pattern_(pattern) {}

    SlotSet by_clause(const Clause& clause, SlotSet bound) {
        switch (clause.kind) {
        case ClauseKind::filter:
            return clause.filter.required.empty() ? 0 : clause.uses;
        case ClauseKind::link:
        case ClauseKind::linked:
            return clause.uses;
        case ClauseKind::path:
            return clause.term->kind == TermKind::path || (clause.uses & bound) != 0 ? clause.uses : 0;
        case ClauseKind::order:
            return clause.term->outcomes == Outcomes::equal && (clause.uses & bound) != 0 ? clause.uses : 0;
        case ClauseKind::near:
            return (slot_bit(clause.slots[0]) & bound) != 0 ? clause.uses : 0;
        case ClauseKind::any:
            return std::ranges::all_of(clause.groups,
                                       [&](GroupId branch) {
                                           return includes_all(by_group(branch, bound & clause.uses),
                                                               clause.uses | pattern_.groups[branch].own);
                                       })
                       ? clause.uses
                       : 0;
        default:
            return 0;
        }
    }

    SlotSet by_group(GroupId group, SlotSet given) {
        if (const auto found = known_.find({group, given}); found != known_.end()) {
            return found->second;
        }
        SlotSet bound = given;
        for (SlotSet before = ~bound; before != bound;) {
            before = bound;
            for (const ClauseId id : pattern_.groups[group].clauses) {
                const Clause& clause = pattern_.clauses[id];
                bound |= includes_all(bound, clause.uses) ? 0 : by_clause(clause, bound);
            }
        }
        return known_[{group, given}] = bound;
    }

private:
    const Pattern& pattern_;
    std::map<std::pair<GroupId, SlotSet>, SlotSet> known_;
};

std::string remedy_for(const Pattern& pattern, const ClauseGroup& group, SourceSlot slot) {
    const auto is_named_by = [&](ClauseKind kind) {
        return std::ranges::any_of(group.clauses, [&](ClauseId id) {
            return pattern.clauses[id].kind == kind && (pattern.clauses[id].uses & slot_bit(slot)) != 0;
        });
    };
    if (is_named_by(ClauseKind::optional)) {
        return "an optional group may leave it null, so move the terms that name it into that one group";
    }
    if (is_named_by(ClauseKind::any)) {
        return "give it a component or a link in every alternative or outside them, or give each alternative a name of "
               "its own for it";
    }
    if (is_named_by(ClauseKind::path)) {
        return "a path of no links would match every entity, so give one of its ends a component or a link";
    }
    return "negated terms and comparisons only rule entities out, so give it a component or a link, or say that it is "
           "pinned; if several negated terms name it, put them in one negated group, or give each a name of its own";
}

} // namespace

SlotSet bindable_by(const Pattern& pattern, const Clause& clause, SlotSet bound) {
    return Binder(pattern).by_clause(clause, bound) & ~bound;
}

void refuse_unbindable(const Pattern& pattern) {
    Binder binder(pattern);
    for (GroupId id = 0; id < pattern.groups.size(); ++id) {
        const ClauseGroup& group = pattern.groups[id];
        if (const SlotSet unbound = group.own & ~binder.by_group(id, ~group.own | pattern.always_pinned)) {
            throw Error("no term of the query says what " + pattern.name_of(first_slot(unbound)) +
                        " can be: " + remedy_for(pattern, group, first_slot(unbound)));
        }
    }
}

} // namespace shoal::detail
