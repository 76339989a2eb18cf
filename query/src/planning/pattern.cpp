#include "pattern.hpp"
#include "text/spelling.hpp"
#include "type_names.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/markers.hpp>

#include <map>
#include <numeric>

namespace shoal::detail {
namespace {

constexpr std::string_view any_entity = "_";

/// The terms that go into a source's filter.
bool is_row_term(TermKind kind) noexcept { return kind <= TermKind::on_or_off; }

std::string concatenated(std::initializer_list<std::string_view> parts) {
    std::string text;
    text.reserve(std::transform_reduce(parts.begin(), parts.end(), std::size_t{0}, std::plus{},
                                       [](std::string_view part) { return part.size(); }));
    for (const std::string_view part : parts) {
        text += part;
    }
    return text;
}

/// Joins the parts in alphabetical order.
std::string joined(std::span<const std::string> parts, std::string_view separator) {
    SmallVector<std::string_view, 8> sorted;
    std::size_t size = 0;
    for (const std::string& part : parts) {
        sorted.push_back(part);
        size += part.size() + separator.size();
    }
    std::ranges::sort(sorted);
    std::string text;
    text.reserve(size);
    for (const std::string_view part : sorted) {
        text.append(text.empty() ? "" : separator).append(part);
    }
    return text;
}

struct RowTerm {
    SourceSlot slot;
    const Term* term;
};

/// One term of a filter as it is shown, such as "!Hostile($p)".
std::string row_term_text(const Term& term, std::string_view arguments) {
    std::string room;
    const bool has_ticks = term.kind == TermKind::added || term.kind == TermKind::changed;
    const std::string_view ticks = term.kind == TermKind::added ? "Added<" : "Changed<";
    const std::string_view negation = term.kind == TermKind::lacks ? "!" : "";
    return concatenated({has_ticks ? ticks : negation, cached_name(term.types.front().detail_info(), room),
                         has_ticks ? ">" : "", arguments});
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
    std::string_view plain_name(const Term& term, std::size_t index) {
        const std::string_view name = term.sources[index];
        if (name == "*") {
            const auto key = std::pair(&term, index);
            return wildcards_.try_emplace(key, '*' + std::to_string(wildcards_.size() + 1)).first->second;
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

    void mention(const Term& term, std::string_view name) {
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
            mentioned_.push_back(std::string(name));
        }
        if (mentioned_.size() > most_sources) {
            throw Error("a query has more than " + std::to_string(most_sources) + " sources: split it");
        }
    }

    [[nodiscard]] SourceSlot slot_of(std::string_view name) const noexcept {
        return static_cast<SourceSlot>(std::ranges::lower_bound(pattern_.names, name) - pattern_.names.begin());
    }

    SourceSlots slots_of(const Term& term) {
        SourceSlots slots;
        for (std::size_t i = 0; i < term.sources.size(); ++i) {
            if (const std::string_view name = plain_name(term, i); name != any_entity) {
                slots.push_back(slot_of(name));
            }
        }
        return slots;
    }

    void find_switched_off(const Terms& terms) {
        for (const Term& term : terms) {
            if (term.kind == TermKind::on_or_off ||
                (is_row_term(term.kind) && same_type(term.types.front().detail_info(), type_info_of<SwitchedOff>))) {
                may_be_off_ |= slot_bit(slots_of(term).front());
            }
            for (const auto& group : term.groups) {
                find_switched_off(*group);
            }
        }
    }

    struct Mentions {
        SlotSet all = 0;
        /// The sources that a plain term names, or that more than one group does.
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
        pattern_.groups.push_back({});
        ClauseGroup group;
        group.shown = group.own = mentions_in(terms).shared & ~outer;

        SlotSet filtered = group.own & ~may_be_off_;
        SmallVector<RowTerm, 8> row_terms;
        SmallVector<Clause, 4> clauses;
        for (const Term& term : terms) {
            if (term.kind == TermKind::pinned) {
                if (id != Pattern::root) {
                    throw Error("a query pins a source for a whole run: move that term out of its group");
                }
                pattern_.always_pinned |= slot_bit(slots_of(term).front());
            } else if (!is_row_term(term.kind)) {
                clauses.push_back(term.groups.empty() ? plain_clause(term) : group_clause(term, outer | group.own));
            } else if (term.kind != TermKind::on_or_off) {
                row_terms.push_back({slots_of(term).front(), &term});
                filtered |= slot_bit(row_terms.back().slot);
            }
        }
        for_each_slot(filtered, [&](SourceSlot slot) {
            clauses.push_back(filter_clause(slot, row_terms, (group.own & ~may_be_off_ & slot_bit(slot)) == 0));
        });
        if (id != Pattern::root || clauses.size() > 1) {
            for (Clause& clause : clauses) {
                clause.text = pattern_.text_of(clause);
            }
            std::ranges::sort(clauses, {}, &Clause::text);
        }
        reserve_more(pattern_.clauses, clauses.size());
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

    static Clause filter_clause(SourceSlot slot, std::span<const RowTerm> terms, bool includes_off) {
        Clause clause;
        clause.slots = {slot};
        clause.uses = slot_bit(slot);
        clause.filter.includes_off = includes_off;
        clause.filter.includes_resources = true;
        clause.filter.required.reserve(terms.size());
        for (const auto [its_slot, term] : terms) {
            if (its_slot != slot) {
                continue;
            }
            const TypeInfo& type = term->types.front().detail_info();
            (term->kind == TermKind::lacks ? clause.filter.excluded : clause.filter.required).push_back(&type);
            if (term->kind == TermKind::added || term->kind == TermKind::changed) {
                clause.filter.newer.push_back({&type, term->kind == TermKind::added ? Detect::added : Detect::changed});
            }
            clause.row_terms.push_back(term);
        }
        clause.filter.refuse_built_in_relation();
        return clause;
    }

    Clause plain_clause(const Term& term) {
        std::string room;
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
            clause.text = concatenated({cached_name(clause.relation(), room), clause.end == as_source ? "(" : "(_, ",
                                        name, clause.end == as_source ? ", _)" : ")"});
        } else {
            const char* steps = term.kind == TermKind::path ? "+" : "*";
            clause.kind = term.kind == TermKind::link ? ClauseKind::link : ClauseKind::path;
            clause.text = concatenated({cached_name(clause.relation(), room), term.kind == TermKind::link ? "" : steps,
                                        arguments(clause.slots)});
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
        std::string text = "(";
        for (const SourceSlot slot : slots) {
            text.append(text.size() == 1 ? "" : ", ").append(pattern_.name_of(slot));
        }
        text += ')';
        return text;
    }

    Pattern pattern_;
    SmallVector<std::string, 4> mentioned_;
    std::map<std::pair<const Term*, std::size_t>, std::string> wildcards_;
    std::size_t term_count_ = 0;
    SlotSet may_be_off_ = 0;
};

} // namespace

Pattern make_pattern(const Terms& terms) { return PatternMaker().make(terms); }

std::string Pattern::name_of(SourceSlot slot) const {
    return names[slot].starts_with('*') ? names[slot] : '$' + names[slot];
}

std::string Pattern::text_of(const Clause& clause) const {
    if (!clause.text.empty()) {
        return clause.text;
    }
    const std::string source = concatenated({"(", name_of(clause.slots[0]), ")"});
    SmallVector<std::string, 8> parts;
    for (const Term* term : clause.row_terms) {
        if (std::string part = row_term_text(*term, source); std::ranges::count(parts, part) == 0) {
            parts.push_back(std::move(part));
        }
    }
    return parts.empty() ? "!SwitchedOff" + source : joined(parts, ", ");
}

SourceSlot Pattern::find_column(std::string_view name) const {
    name.remove_prefix(name.starts_with('$') ? 1 : 0);
    const SourceSlot* const column =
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
