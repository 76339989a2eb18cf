#include "estimates.hpp"

#include <shoal/kernel/math.hpp>

#include <cmath>
#include <ranges>

namespace shoal::detail {
namespace {

// Costs are in about nanoseconds.
constexpr double per_list = 4;
constexpr double per_column_copied = 0.3;
constexpr double per_path_link = 8;
/// A walk is weighted by this when links could bind its source instead, since a path may be far longer than estimated.
constexpr double long_path_risk = 32;
constexpr double per_lookup = 100;
constexpr double per_test = 10;
constexpr double per_nested_row = 4;
constexpr double members_per_lookup = 16;
/// The share of rows that is taken to pass a test of which nothing is known.
constexpr double even_odds = 0.5;
/// A nested search is not cut into tasks, so a few large ones would leave threads idle.
constexpr double fewest_parallel_rows = 64;

class Estimator {
public:
    Estimator(Progress& progress, const Step& step, const Pattern& pattern, const LiveCounts& counts)
        : progress_(progress), step_(step), pattern_(pattern), counts_(counts) {}

    void estimate(SlotSet binds) {
        switch (step_.action) {
        case Action::scan_block:
        case Action::scan_group:
            scan();
            break;
        case Action::follow:
        case Action::expand:
        case Action::walk:
            traverse();
            break;
        case Action::find_near:
            narrow(step_.slot, size());
            spend(per_lookup, std::min(size(), members_per_lookup));
            break;
        case Action::copy:
            progress_.distinct[step_.slot] = progress_.distinct[first_slot(clause().uses & progress_.bound)];
            spend(per_column_copied, 1);
            break;
        case Action::fork:
            fork(binds);
            break;
        default:
            check();
            break;
        }
    }

private:
    [[nodiscard]] const Clause& clause() const noexcept { return pattern_.clauses[step_.clause]; }
    [[nodiscard]] double size() const noexcept { return counts_.clauses[step_.clause].size; }
    [[nodiscard]] double linked(LinkSide side) const noexcept { return counts_.clauses[side.clause].linked[side.end]; }

    void spend(double cost_per_row, double rows_per_row) noexcept {
        progress_.cost += progress_.rows * cost_per_row;
        progress_.rows *= step_.only_counts ? std::min(1.0, rows_per_row) : rows_per_row;
    }

    /// Limits a source to `values` distinct entities. Returns the chance that it is any given one of them, or 1 if it
    /// isn't bound yet.
    double narrow(SourceSlot slot, double values) noexcept {
        const double before = std::exchange(progress_.distinct[slot], values);
        if (before == 0) {
            return 1;
        }
        progress_.distinct[slot] = std::min(before, values);
        return 1 / std::max({1.0, before, values});
    }

    /// Returns the cost of one load from a table at a source's index.
    [[nodiscard]] double reach(SourceSlot slot) const noexcept {
        const double values = (progress_.scanned & slot_bit(slot)) != 0 ? 0 : progress_.distinct[slot];
        // Past a core's own cache, ever less of the table stays in the shared one.
        return 0.6 + (values > 0x1p14 ? 0.6 : 0) + (values > 0x1p17 ? 3 + (std::ilogb(values) - 18) : 0);
    }

    [[nodiscard]] double per_listed() const noexcept {
        return step_.only_counts ? 0 : per_column_copied * (1 + std::popcount(progress_.bound));
    }

    /// A path is taken to go on for a few links, and to fan out as its relation does both ways.
    [[nodiscard]] double pairs(ClauseId id) const noexcept {
        const auto& [links, ends, is_exclusive] = counts_.clauses[id];
        if (pattern_.clauses[id].kind != ClauseKind::path) {
            return links;
        }
        const double fan = links / std::max({1.0, ends[0], ends[1]});
        return std::max(1.0, std::min(ends[0] * ends[1], 4 * links * fan * fan * fan));
    }

    void scan() noexcept {
        const double rows = step_.action == Action::scan_block ? size() : linked(step_.sides[0]);
        narrow(step_.slot, rows);
        progress_.scanned |= slot_bit(step_.slot);
        // A scan of links also passes over the entities between theirs.
        spend(per_list + (rows * per_listed() * (step_.action == Action::scan_block ? 1 : 3)), rows);
    }

    /// Whether the side's entities were reached along links from these very lists. One then comes up as often as its
    /// list is long, so the hubs that no average shows get most of the work.
    [[nodiscard]] bool favours_hubs(LinkSide side) const noexcept {
        const auto led_there = [&](ClauseId id) {
            const Clause& link = pattern_.clauses[id];
            return link.kind == ClauseKind::link && !progress_.remaining[id] &&
                   includes_all(progress_.bound, link.uses) && link.slots[side.end] == side.from &&
                   link.term->types == pattern_.clauses[side.clause].term->types;
        };
        return (progress_.scanned & slot_bit(side.from)) == 0 && progress_.distinct[side.from] > 1 &&
               std::ranges::any_of(std::views::iota(ClauseId{0}, static_cast<ClauseId>(pattern_.clauses.size())),
                                   led_there);
    }

    /// Whether links that are still to come could bind the step's source too.
    [[nodiscard]] bool has_way_by_links() const noexcept {
        SlotSet reached = progress_.bound;
        for (SlotSet before = 0; before != reached;) {
            before = reached;
            for (ClauseId id = 0; id < pattern_.clauses.size(); ++id) {
                const Clause& link = pattern_.clauses[id];
                const bool leads_on =
                    link.kind == ClauseKind::link && progress_.remaining[id] && (link.uses & reached) != 0;
                reached |= leads_on ? link.uses : 0;
            }
        }
        return (reached & slot_bit(step_.slot)) != 0;
    }

    void traverse() noexcept {
        double cost = step_.action == Action::follow ? 0 : per_list;
        double rows = 1;
        double shortest = counts_.entities;
        for (const LinkSide side : step_.sides) {
            cost += reach(side.from);
            const double length = pairs(side.clause) * narrow(side.from, linked(side));
            cost += step_.sides.size() > 1 && favours_hubs(side) ? per_list + length : 0;
            shortest = std::min(shortest, length);
            rows *= length * narrow(step_.slot, counts_.clauses[side.clause].linked[opposite(side.end)]);
        }
        cost += step_.sides.size() > 1 ? static_cast<double>(step_.sides.size()) * (per_list + shortest) : 0;
        if (step_.action == Action::walk) {
            cost += per_path_link * (1 + rows) * (has_way_by_links() ? long_path_risk : 1);
        }
        spend(cost + (step_.action == Action::follow ? 0 : rows * per_listed()), rows);
    }

    void fork(SlotSet binds) noexcept {
        double cost = 0;
        double rows = 0;
        for (const SharedChain& branch : step_.chains) {
            rows += branch->steps.back().rows;
            cost += branch->cost + (per_nested_row * rows);
        }
        for_each_slot(binds, [&](SourceSlot slot) { narrow(slot, std::min(counts_.entities, progress_.rows * rows)); });
        spend(cost, clause().kind == ClauseKind::optional ? std::max(1.0, rows) : rows);
    }

    void check_link() noexcept {
        const LinkSide side = step_.sides[0];
        const SourceSlot far = clause().slots[opposite(side.end)];
        const double cost = reach(side.from);
        const double length = pairs(side.clause) * narrow(side.from, linked(side));
        const double chance = length * narrow(far, counts_.clauses[side.clause].linked[opposite(side.end)]);
        spend(cost + (step_.action == Action::check_path ? per_path_link * (1 + length)
                                                         : 2 + math::log2(1 + (length / 8))),
              std::min(1.0, chance));
    }

    void check_filter() noexcept {
        const SourceSlot slot = clause().slots[0];
        const double cost = 0.5 + reach(slot);
        if (!clause().filter.required.empty()) {
            spend(cost, size() * narrow(slot, size()));
        } else {
            spend(cost, clause().is_bare_filter() ? 1 : std::min(1.0, size() / std::max(1.0, counts_.entities)));
        }
    }

    void check_order() noexcept {
        const unsigned outcomes = clause().term->outcomes;
        if (outcomes == Outcomes::equal) {
            spend(0.5, narrow(clause().slots[0], progress_.distinct[clause().slots[1]]));
        } else {
            spend(0.5, outcomes == Outcomes::not_equal ? 1 : even_odds);
        }
    }

    void check_nested() noexcept {
        double cost = 0;
        for (const SharedChain& chain : step_.chains) {
            cost += per_nested_row + chain->cost;
        }
        if (step_.action == Action::multiply) {
            const bool is_optional = step_.clause != not_found;
            spend(cost * (progress_.rows < fewest_parallel_rows ? 4 : 1),
                  is_optional ? 1 : std::min(1.0, step_.chains[0]->steps.back().rows));
        } else {
            spend(cost, even_odds);
        }
    }

    void check() noexcept {
        switch (step_.action) {
        case Action::check_filter:
            check_filter();
            break;
        case Action::check_linked: {
            const LinkSide side = step_.sides[0];
            const double cost = reach(side.from);
            spend(cost, linked(side) * narrow(side.from, linked(side)));
            break;
        }
        case Action::check_link:
        case Action::check_path:
            check_link();
            break;
        case Action::check_near:
            spend(per_lookup, std::min(size(), members_per_lookup) * narrow(clause().slots[1], size()));
            break;
        case Action::check_order:
            check_order();
            break;
        case Action::check_test:
            spend(per_test, even_odds);
            break;
        default:
            check_nested();
            break;
        }
    }

    Progress& progress_;
    const Step& step_;
    const Pattern& pattern_;
    const LiveCounts& counts_;
};

} // namespace

Progress after(Progress progress, const Move& move, const Pattern& pattern, const LiveCounts& counts) {
    Estimator(progress, move.step, pattern, counts).estimate(move.binds);
    progress.remaining &= ~move.settles;
    progress.bound |= move.binds;
    // A product of many large counts must not reach infinity, and then NaN.
    constexpr double largest = 1e100;
    progress.rows = std::min(progress.rows, largest);
    progress.cost = std::min(progress.cost, largest);
    return progress;
}

} // namespace shoal::detail
