#pragma once

// A plan is a chain of steps, each of which binds a source or checks some that are bound. Which it does is decided when
// planning, so backtracking has nothing to undo.

#include "pattern.hpp"

#include <compare>
#include <memory>

namespace shoal::detail {

/// What a search must find out.
enum class Goal : std::uint8_t { tuples, count, any };

enum class Action : std::uint8_t {
    // These bind `slot`. A scan takes two steps: the first lists the numbers of blocks, or of groups of indices, and
    // the second replaces each by its entities. So a scan can be cut into tasks like any other list.
    list_blocks,
    scan_block,
    list_groups,
    scan_group,
    /// Binds the one target of an exclusive relation.
    follow,
    /// Binds the entities that the lists of all `sides` have in common.
    expand,
    walk,
    find_near,
    copy,

    check_filter,
    check_linked,
    check_link,
    check_path,
    check_near,
    check_order,
    check_test,
    /// These two test whether any of `chains` finds a tuple.
    check_none,
    check_any,
    /// Removes duplicates: of the ways to bind an alternative's own `slots`, it keeps the one that `chains[0]` finds
    /// first.
    check_first_witness,
    /// Multiplies a row's weight by what `chains[0]` counts, or for an optional group by 1 if that is 0.
    multiply,

    /// Gives its rows to each of `branches`, which all end at a `merge`.
    fork,
    merge,
    /// Makes `slots` null.
    blank,
    finish,
};

/// The links of a clause's relation that have the source in `from` at `end`.
struct LinkSide {
    ClauseId clause;
    LinkEnd end;
    SourceSlot from;
};

struct Chain;
using SharedChain = std::shared_ptr<const Chain>;

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct Step {
    Action action;
    ClauseId clause = not_found;
    SourceSlot slot = 0;
    /// The first one's source was bound earliest, so its list changes least often.
    SmallVector<LinkSide, 2> sides{};
    /// Nothing needs `slot` later, so only the length of each row's list is found.
    bool only_counts = false;
    /// Each row then stands for as many times more tuples as the step counts for it.
    bool weighs = false;
    /// For a walk: one check of the later clauses that depend on its far end alone. Entities that fail may be left out.
    /// If such a walk `weighs`, nothing else needs that end, and so one that passes may stand for all.
    SharedChain end_test{};
    std::vector<SharedChain> chains{};
    SlotSet slots = 0;
    /// How many steps ahead the next one is.
    std::size_t next = 1;
    std::vector<std::size_t> branches{};
    /// The estimate of how many rows leave the step, for each row that enters the chain.
    double rows = 0;
    /// In how many forks it stands.
    std::size_t depth = 0;
};
// NOLINTEND(readability-redundant-member-init)

struct Chain {
    /// The last step is `finish`.
    std::vector<Step> steps;
    double cost;
};

/// One clause's live counts, each rounded to a power of two.
struct ClauseCounts {
    /// Its rows, links or members. For a filter that only leaves out what is switched off, how many that is.
    double size = 0;
    /// How many entities have a link at each end, by `LinkEnd`.
    std::array<double, 2> linked{};
    bool is_exclusive = false;

    friend bool operator==(const ClauseCounts&, const ClauseCounts&) = default;
};

struct LiveCounts {
    double entities = 0;
    SmallVector<ClauseCounts, 8> clauses;

    friend bool operator==(const LiveCounts&, const LiveCounts&) = default;
};

/// The plan depends on these arguments alone.
[[nodiscard]] SharedChain make_plan(const Pattern& pattern, const LiveCounts& counts, SlotSet pinned, Goal goal);

} // namespace shoal::detail
