#pragma once

// A checked query, with its caches of rows and plans.

#include "plan.hpp"
#include "search/source_rows.hpp"

#include <shoal/query/detail/request.hpp>

#include <atomic>
#include <forward_list>
#include <mutex>

namespace shoal::detail {

/// The plans for one set of live counts, each made when it is first needed.
class PlanCache {
public:
    explicit PlanCache(LiveCounts counts) : counts_(std::move(counts)) {}

    [[nodiscard]] const LiveCounts& counts() const noexcept { return counts_; }
    /// It takes no lock for a plan that exists, since a system may ask once per row from every thread.
    [[nodiscard]] const Chain& plan(const Pattern& pattern, SlotSet pinned, Goal goal);

private:
    struct Entry {
        SlotSet pinned;
        Goal goal;
        SharedChain chain;
        const Entry* older;
    };

    [[nodiscard]] const Chain* find(SlotSet pinned, Goal goal) const noexcept;

    LiveCounts counts_;
    std::atomic<const Entry*> newest_ = nullptr;
    std::forward_list<Entry> entries_;
    std::mutex mutex_;
};

/// The rows of each clause, which are null for one that is no filter.
using ClauseRows = SmallVector<std::shared_ptr<SourceRows>, 8>;

/// What the copies of a `Query` share. Only its caches change, and a running search keeps what it took from them.
class CompiledQuery {
public:
    CompiledQuery(Terms written_terms, std::vector<Selection> selected);

    /// Brings the cached rows up to date, in place unless a search is still using them.
    [[nodiscard]] ClauseRows rows_in(const Storage& storage, ReaderHistory history) const;
    /// Lets go of them under the lock, which orders a search's reads before the next update.
    void release(ClauseRows& rows) const noexcept;
    [[nodiscard]] std::shared_ptr<PlanCache> plans_for(LiveCounts counts) const;

    /// Two selections of one component, of which one writes.
    struct Overlap {
        std::array<SourceSlot, 2> slots;
        ComponentType type;
    };

    const Terms terms;
    const std::vector<Selection> selections;
    const Pattern pattern;
    SmallVector<ResultSlots, 8> results;
    std::vector<Overlap> overlaps;
    /// The components whose values the search reads, and those that its visitor reads or writes.
    std::vector<ComponentType> tested;
    std::vector<ComponentType> read;
    std::vector<ComponentType> written;
    std::vector<TickUse> ticks;
    /// Each spatial index that the query uses is listed once.
    std::vector<const Nearness*> indices;

private:
    void note_clause(const Clause& clause);
    void note_selection(const Selection& selection);

    mutable std::mutex mutex_;
    mutable std::weak_ptr<const Storage> storage_;
    mutable ClauseRows rows_;
    mutable std::shared_ptr<PlanCache> plans_;
};

[[nodiscard]] SharedQuery compile(Terms terms, std::vector<Selection> selections);

} // namespace shoal::detail
