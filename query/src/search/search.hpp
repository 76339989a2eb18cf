#pragma once

// A query bound to one world for one run.

#include "path_cache.hpp"
#include "planning/compiled_query.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/query/detail/nearness.hpp>

#include <chrono>

namespace shoal::detail {

using SearchClock = std::chrono::steady_clock;

/// Ends a search that has a deadline.
class PastDeadline : public std::exception {};

/// Returns a number that changes when a component that the query's predicates or nearness read is written.
[[nodiscard]] std::uint64_t writes_to_tested(const CompiledQuery& query, const Storage& storage);

/// A query's hold on a world whose structure is frozen: each clause's rows, links or index, and the plans for their
/// counts. Any number of threads may run it at once.
class Search {
public:
    Search(const CompiledQuery& query, SystemContext context);
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;
    ~Search() { query_.release(rows_); }

    [[nodiscard]] const Pattern& pattern() const noexcept { return pattern_; }
    [[nodiscard]] const Storage& storage() const noexcept { return storage_; }
    [[nodiscard]] const EntityTable& entities() const noexcept { return entities_; }
    [[nodiscard]] const LoopRunner& runner() const noexcept { return runner_; }
    [[nodiscard]] const Chain& plan(SlotSet pinned, Goal goal) const { return plans_->plan(pattern_, pinned, goal); }

    [[nodiscard]] const SourceRows& rows(ClauseId clause) const noexcept { return *rows_[clause]; }
    [[nodiscard]] const HeldIndex& index(ClauseId clause) const noexcept { return *sources_[clause].index; }
    [[nodiscard]] const LinkView& relation(ClauseId clause) const noexcept { return sources_[clause].links; }
    [[nodiscard]] SortedLinkView links(LinkSide side) const { return relation(side.clause).sorted(side.end, runner_); }
    /// Returns the caches that all runs of this search share, or null if a value that a clause reads may have been
    /// written between two runs.
    [[nodiscard]] PathCachePool* path_caches() const;

    std::optional<SearchClock::time_point> deadline;

private:
    struct Source {
        LinkView links;
        const HeldIndex* index = nullptr;
    };

    [[nodiscard]] ClauseCounts counts_of(ClauseId id) const noexcept;

    const CompiledQuery& query_;
    const Pattern& pattern_;
    const Storage& storage_;
    const EntityTable& entities_;
    const LoopRunner& runner_;
    ClauseRows rows_;
    std::vector<OwningPointer<const HeldIndex>> held_;
    SmallVector<Source, 8> sources_;
    std::shared_ptr<PlanCache> plans_;
    std::uint64_t first_writes_to_tested_;
    mutable PathCachePool path_caches_;
};

} // namespace shoal::detail
