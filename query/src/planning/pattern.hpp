#pragma once

// A query in the one form that the planner reads. Sources are numbered by name and clauses are sorted by their text, so
// nothing here depends on the order in which terms were written.

#include "text/term.hpp"

#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/support/small_vector.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/query/detail/tuples.hpp>

#include <bit>

namespace shoal::detail {

/// A bit for each column.
using SlotSet = std::uint64_t;
using ClauseId = std::uint32_t;
using GroupId = std::uint32_t;
using SourceSlots = SmallVector<SourceSlot, 8>;

constexpr SlotSet slot_bit(std::size_t slot) noexcept { return SlotSet{1} << slot; }
constexpr bool includes_all(SlotSet set, SlotSet wanted) noexcept { return (wanted & ~set) == 0; }
constexpr SourceSlot first_slot(SlotSet set) noexcept { return static_cast<SourceSlot>(std::countr_zero(set)); }

void for_each_slot(SlotSet set, const std::invocable<SourceSlot> auto& visit) {
    for (; set != 0; set &= set - 1) {
        visit(first_slot(set));
    }
}

enum class ClauseKind : std::uint8_t {
    /// All of a group's terms about one source's own components.
    filter,
    link,
    /// The source has some link at `end`.
    linked,
    path,
    order,
    near,
    test,
    none,
    any,
    optional,
};

struct Clause {
    ClauseKind kind = ClauseKind::filter;
    /// Empty for a filter that is the query's only clause, since nothing sorts it. `Pattern::text_of` serves any
    /// clause.
    std::string text;
    /// The clause's sources, in the order in which its term names them.
    SourceSlots slots;
    /// The sources that the clause shares with the group that it stands in.
    SlotSet uses = 0;
    /// Null for a filter.
    const Term* term = nullptr;
    LinkEnd end = as_source;
    RowFilter filter;
    /// The terms that a filter was made from.
    SmallVector<const Term*, 4> row_terms;
    std::vector<GroupId> groups;

    [[nodiscard]] const TypeInfo& relation() const noexcept { return term->types.front().detail_info(); }
    /// Whether it is a filter that only leaves out entities that are switched off.
    [[nodiscard]] bool is_bare_filter() const noexcept {
        return kind == ClauseKind::filter && filter.required.empty() && filter.excluded.empty();
    }
};

struct ClauseGroup {
    SmallVector<ClauseId, 8> clauses;
    /// The sources that it must bind, and that nothing outside it names.
    SlotSet own = 0;
    /// Its own sources, and those of its optional groups.
    SlotSet shown = 0;
};

/// A pattern points into the terms that it was made from.
struct Pattern {
    static constexpr GroupId root = 0;

    /// The sources' names, by slot.
    SmallVector<std::string, 4> names;
    /// The sources of a tuple, in the order of their first mention.
    SourceSlots columns;
    std::vector<Clause> clauses;
    SmallVector<ClauseGroup, 1> groups;
    SlotSet always_pinned = 0;

    [[nodiscard]] std::string name_of(SourceSlot slot) const;
    [[nodiscard]] std::string text_of(const Clause& clause) const;
    /// Throws, suggesting the nearest, unless it is one of `columns`.
    [[nodiscard]] SourceSlot find_column(std::string_view name) const;
};

/// Throws if it is too large, or has a source that no term can bind.
[[nodiscard]] Pattern make_pattern(const Terms& terms);

/// The sources that a clause can bind, once those in `bound` are.
[[nodiscard]] SlotSet bindable_by(const Pattern& pattern, const Clause& clause, SlotSet bound);
void refuse_unbindable(const Pattern& pattern);

} // namespace shoal::detail
