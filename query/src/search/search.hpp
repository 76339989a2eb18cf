#pragma once

#include "path_cache.hpp"
#include "planning/compiled_query.hpp"

#include <shoal/query/detail/nearness.hpp>

namespace shoal::detail {

/// It moves on when a component that the query's predicates or nearness read is written.
[[nodiscard]] std::uint64_t writes_to_tested(const CompiledQuery& query, const Storage& storage);

/// A query's hold on a world whose structure is frozen: each clause's rows, links or index, and the plans for their
/// counts. Any number of threads may run it at once.
class Search {
public:
    Search(const CompiledQuery& query, SystemContext context);

    [[nodiscard]] const Pattern& pattern() const noexcept { return pattern_; }
    [[nodiscard]] const Storage& storage() const noexcept { return storage_; }
    [[nodiscard]] const LoopRunner& runner() const noexcept { return runner_; }
    [[nodiscard]] const Chain& plan(SlotSet pinned, Goal goal) const { return plans_->plan(pattern_, pinned, goal); }

    [[nodiscard]] const SourceRows& rows(ClauseId clause) const noexcept { return *rows_[clause]; }
    [[nodiscard]] const Nearness::Held& index(ClauseId clause) const noexcept { return *sources_[clause].index; }
    /// Null if the world has never had such a link.
    [[nodiscard]] const LinkTable* table(ClauseId clause) const noexcept { return sources_[clause].table; }
    [[nodiscard]] SortedLinks::View links(LinkSide side) const;
    [[nodiscard]] Indices linked_groups(LinkSide side) const;
    [[nodiscard]] std::size_t linked_count(LinkSide side) const noexcept;

    /// For all its runs to share. Null if a value that a clause reads may have been written between two of them.
    [[nodiscard]] PathCachePool* path_caches() const;

private:
    struct Source {
        const LinkTable* table = nullptr;
        const Nearness::Held* index = nullptr;
    };

    [[nodiscard]] ClauseCounts counts_of(ClauseId id) const noexcept;

    const CompiledQuery& query_;
    const Pattern& pattern_;
    const Storage& storage_;
    const LoopRunner& runner_;
    std::vector<SharedRows> rows_;
    std::vector<OwningPointer<const Nearness::Held>> held_;
    std::vector<Source> sources_;
    std::shared_ptr<PlanCache> plans_;
    std::uint64_t first_writes_to_tested_;
    mutable PathCachePool path_caches_;
};

} // namespace shoal::detail
