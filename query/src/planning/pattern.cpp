#include "pattern.hpp"

#include "text/spelling.hpp"

#include <shoal/kernel/error.hpp>

#include <map>

namespace shoal::detail {
namespace {

constexpr std::string_view any_entity = "_";

/// The terms that go into a source's filter.
bool is_row_term(TermKind kind) noexcept { return kind <= TermKind::on_or_off; }

std::string joined(std::vector<std::string> parts, const char* separator) {
    std::ranges::sort(parts);
    std::string text;
    for (const std::string& part : parts) {
        text += (text.empty() ? "" : separator) + part;
    }
    return text;
}

class PatternMaker {
public:
    Pattern make(const Terms& terms) && {
        if (terms.empty()) {
            throw Error("a query has no terms: add one");
        }
        collect(terms);
        pattern_.names = mentioned_;
        std::ranges::sort(pattern_.names);
        find_switched_off(terms);
        add_group(terms, 0);
        for (const std::string& name : mentioned_) {
            if ((pattern_.groups[Pattern::root].shown & slot_bit(slot_of(name))) != 0) {
                pattern_.columns.push_back(slot_of(name));
            }
        }
        refuse_unbindable(pattern_);
        if (pattern_.columns.empty()) {
            throw Error("the query's tuples would be empty, since each source is named by just one negated group or "
                        "one alternative: name one outside them too");
        }
        return std::move(pattern_);
    }

private:
    /// A `$` is no part of a name, and each `*` is a source of its own.
    std::string plain_name(const Term& term, std::size_t index) {
        const std::string& name = term.sources[index];
        if (name == "*") {
            const auto key = std::pair(&term, index);
            return '*' + std::to_string(wildcards_.try_emplace(key, wildcards_.size() + 1).first->second);
        }
        return name.starts_with('$') ? name.substr(1) : name;
    }

    void collect(const Terms& terms) {
        for (const Term& term : terms) {
            if (++term_count_ > most_terms) {
                throw Error("a query has more than " + std::to_string(most_terms) + " terms: split it");
            }
            for (std::size_t i = 0; i < term.sources.size(); ++i) {
                mention(term, plain_name(term, i));
            }
            for (const auto& group : term.groups) {
                collect(*group);
            }
        }
    }

    void mention(const Term& term, const std::string& name) {
        if (name.empty()) {
            throw Error("a query's source has an empty name: give it one");
        }
        if (name == any_entity) {
            if (term.kind == TermKind::link && plain_name(term, 0) != plain_name(term, 1)) {
                return;
            }
            throw Error("in a query, `_` stands only for one end of a plain link: name a source here");
        }
        if (std::ranges::count(mentioned_, name) == 0) {
            mentioned_.push_back(name);
        }
        if (mentioned_.size() > most_sources) {
            throw Error("a query has more than " + std::to_string(most_sources) + " sources: split it");
        }
    }

    [[nodiscard]] SourceSlot slot_of(const std::string& name) const noexcept {
        return static_cast<SourceSlot>(std::ranges::lower_bound(pattern_.names, name) - pattern_.names.begin());
    }

    std::vector<SourceSlot> slots_of(const Term& term) {
        std::vector<SourceSlot> slots;
        for (std::size_t i = 0; i < term.sources.size(); ++i) {
            if (const std::string name = plain_name(term, i); name != any_entity) {
                slots.push_back(slot_of(name));
            }
        }
        return slots;
    }

    void find_switched_off(const Terms& terms) {
        for (const Term& term : terms) {
            if (term.kind == TermKind::on_or_off ||
                (is_row_term(term.kind) && term.types.front() == ComponentType::of<SwitchedOff>())) {
                may_be_off_ |= slot_bit(slots_of(term).front());
            }
            for (const auto& group : term.groups) {
                find_switched_off(*group);
            }
        }
    }

    struct Mentions {
        SlotSet all = 0;
        /// By a plain term, or by more than one group.
        SlotSet shared = 0;
    };

    Mentions mentions_in(std::span<const Term> terms) {
        Mentions mentions;
        for (const Term& term : terms) {
            for (const SourceSlot slot : slots_of(term)) {
                mentions.shared |= slot_bit(slot);
            }
            for (const auto& group : term.groups) {
                const SlotSet inside = mentions_in(*group).all;
                mentions.shared |= mentions.all & inside;
                mentions.all |= inside;
            }
        }
        mentions.all |= mentions.shared;
        return mentions;
    }

    GroupId add_group(const Terms& terms, SlotSet outer) {
        const auto id = static_cast<GroupId>(pattern_.groups.size());
        pattern_.groups.emplace_back();
        ClauseGroup group;
        group.shown = group.own = mentions_in(terms).shared & ~outer;

        std::map<SourceSlot, std::vector<const Term*>> row_terms;
        for_each_slot(group.own & ~may_be_off_, [&](SourceSlot slot) { row_terms[slot]; });
        std::vector<Clause> clauses;
        for (const Term& term : terms) {
            if (term.kind == TermKind::pinned) {
                if (id != Pattern::root) {
                    throw Error("a query pins a source for a whole run: move that term out of its group");
                }
                pattern_.always_pinned |= slot_bit(slots_of(term).front());
            } else if (!is_row_term(term.kind)) {
                clauses.push_back(term.groups.empty() ? plain_clause(term) : group_clause(term, outer | group.own));
            } else if (term.kind != TermKind::on_or_off) {
                row_terms[slots_of(term).front()].push_back(&term);
            }
        }
        for (const auto& [slot, said] : row_terms) {
            clauses.push_back(filter_clause(slot, said, (group.own & ~may_be_off_ & slot_bit(slot)) == 0));
        }
        std::ranges::sort(clauses, {}, &Clause::text);
        for (Clause& clause : clauses) {
            if (!repeats_last(group, clause)) {
                group.shown |= clause.kind == ClauseKind::optional ? pattern_.groups[clause.groups[0]].shown : 0;
                group.clauses.push_back(static_cast<ClauseId>(pattern_.clauses.size()));
                pattern_.clauses.push_back(std::move(clause));
            }
        }
        pattern_.groups[id] = std::move(group);
        return id;
    }

    /// A link that is said twice would count twice in the estimates.
    [[nodiscard]] bool repeats_last(const ClauseGroup& group, const Clause& clause) const {
        const Clause* last = group.clauses.empty() ? nullptr : &pattern_.clauses[group.clauses.back()];
        return last != nullptr && clause.kind == ClauseKind::link && last->kind == ClauseKind::link &&
               last->slots == clause.slots && last->term->types == clause.term->types;
    }

    Clause filter_clause(SourceSlot slot, const std::vector<const Term*>& terms, bool includes_off) {
        Clause clause;
        clause.slots = {slot};
        clause.uses = slot_bit(slot);
        clause.filter.includes_off = includes_off;
        clause.filter.includes_resources = true;
        std::vector<std::string> parts;
        for (const Term* term : terms) {
            const TypeInfo& type = term->types.front().detail_info();
            (term->kind == TermKind::lacks ? clause.filter.excluded : clause.filter.required).push_back(&type);
            std::string part = term->kind == TermKind::lacks ? "!" : "";
            if (term->kind == TermKind::added || term->kind == TermKind::changed) {
                clause.filter.newer.push_back({&type, term->kind == TermKind::added ? Detect::added : Detect::changed});
                part.append(term->kind == TermKind::added ? "Added<" : "Changed<").append(name_of(type)).push_back('>');
            } else {
                part += name_of(type);
            }
            if (part += arguments(clause.slots); std::ranges::count(parts, part) == 0) {
                parts.push_back(part);
            }
        }
        clause.filter.refuse_built_in_relation();
        clause.text = terms.empty() ? "!SwitchedOff" + arguments(clause.slots) : joined(parts, ", ");
        return clause;
    }

    Clause plain_clause(const Term& term) {
        Clause clause;
        clause.term = &term;
        clause.slots = slots_of(term);
        clause.uses = mentions_in({&term, 1}).all;
        if (term.kind == TermKind::order) {
            constexpr std::array symbols{"", " < ", " == ", " <= ", " > ", " != ", " >= "};
            clause.kind = ClauseKind::order;
            clause.text = pattern_.name_of(clause.slots[0]) + symbols[term.outcomes & ~Outcomes::unordered] +
                          pattern_.name_of(clause.slots[1]);
        } else if (term.kind == TermKind::near || term.kind == TermKind::test) {
            clause.kind = term.kind == TermKind::near ? ClauseKind::near : ClauseKind::test;
            clause.text = term.label + ' ' + arguments(clause.slots);
        } else if (clause.slots.size() == 1) {
            clause.kind = ClauseKind::linked;
            clause.end = plain_name(term, 0) == any_entity ? as_target : as_source;
            const std::string name = pattern_.name_of(clause.slots[0]);
            clause.text =
                name_of(clause.relation()) + (clause.end == as_source ? '(' + name + ", _)" : "(_, " + name + ')');
        } else {
            const char* steps = term.kind == TermKind::path ? "+" : "*";
            clause.kind = term.kind == TermKind::link ? ClauseKind::link : ClauseKind::path;
            clause.text =
                name_of(clause.relation()) + (term.kind == TermKind::link ? "" : steps) + arguments(clause.slots);
        }
        return clause;
    }

    Clause group_clause(const Term& term, SlotSet outer) {
        Clause clause;
        clause.term = &term;
        clause.uses = mentions_in({&term, 1}).all & outer;
        for (const auto& terms : term.groups) {
            clause.groups.push_back(add_group(*terms, outer));
        }
        const auto text_of = [this](GroupId group) {
            std::vector<std::string> parts;
            for (const ClauseId id : pattern_.groups[group].clauses) {
                if (!pattern_.clauses[id].is_bare_filter()) {
                    parts.push_back(pattern_.clauses[id].text);
                }
            }
            return parts.size() == 1 ? parts.front() : "{ " + joined(parts, ", ") + " }";
        };
        std::ranges::sort(clause.groups, {}, text_of);
        std::vector<std::string> parts;
        std::ranges::transform(clause.groups, std::back_inserter(parts), text_of);
        clause.text = joined(parts, " || ");
        clause.kind = ClauseKind::any;
        if (term.kind != TermKind::any) {
            clause.kind = term.kind == TermKind::none ? ClauseKind::none : ClauseKind::optional;
            clause.text = (term.kind == TermKind::none ? '!' : '?') + clause.text;
        }
        return clause;
    }

    [[nodiscard]] std::string arguments(std::span<const SourceSlot> slots) const {
        std::string text;
        for (const SourceSlot slot : slots) {
            text += (text.empty() ? "" : ", ") + pattern_.name_of(slot);
        }
        return '(' + text + ')';
    }

    Pattern pattern_;
    std::vector<std::string> mentioned_;
    std::map<std::pair<const Term*, std::size_t>, std::size_t> wildcards_;
    std::size_t term_count_ = 0;
    SlotSet may_be_off_ = 0;
};

} // namespace

Pattern make_pattern(const Terms& terms) { return PatternMaker().make(terms); }

std::string Pattern::name_of(SourceSlot slot) const {
    return names[slot].starts_with('*') ? names[slot] : '$' + names[slot];
}

SourceSlot Pattern::find_column(std::string_view name) const {
    name.remove_prefix(name.starts_with('$') ? 1 : 0);
    const auto column =
        std::ranges::find(columns, name, [this](SourceSlot slot) { return std::string_view(names[slot]); });
    if (column != columns.end()) {
        return *column;
    }
    const std::string shown = '$' + std::string(name);
    if (std::ranges::binary_search(names, name)) {
        throw Error(shown +
                    " is no part of the query's tuples, since only a negated group or one alternative names it: "
                    "name it outside too");
    }
    throw Error("the query has no source " + shown +
                (names.empty() ? "" : ": the nearest is $" + nearest_spelling(name, names)));
}

} // namespace shoal::detail
