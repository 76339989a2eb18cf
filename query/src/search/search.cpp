#include "search.hpp"
#include "planning/known_use.hpp"

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// Rounds to the nearest power of two, so that a plan stays in use while a world changes a little.
double rounded(std::size_t count) noexcept { return static_cast<double>(std::bit_floor(count + (count * 2 / 5))); }

void refuse_relations(const Storage& storage, const std::vector<const TypeInfo*>& components) {
    for (const TypeInfo* type : components) {
        if (const TypeView types(storage); types.is_relation(*type) && use_in(types, *type) == KnownUse::relation) {
            throw Error(
                "a query takes " + name_of(*type) +
                " for a component, but in this world it is a relation: name both its ends, of which one may be \"_\"");
        }
    }
}

LinkView links_of(const Storage& storage, const TypeInfo& relation) {
    if (use_in(TypeView(storage), relation) == KnownUse::component) {
        throw Error("a query takes " + name_of(relation) +
                    " for a relation, but in this world it is a component: use `with`, or if it is both, call "
                    "declare_relation");
    }
    return {storage, relation};
}

} // namespace

std::uint64_t writes_to_tested(const CompiledQuery& query, const Storage& storage) {
    std::uint64_t writes = 0;
    for (const ComponentType& type : query.tested) {
        writes += VersionView(storage).writes(type.detail_info());
    }
    return writes;
}

Search::Search(const CompiledQuery& query, SystemContext context)
    : query_(query), pattern_(query.pattern), storage_(*context.detail_state().storage),
      entities_(RowView(storage_).entities()), runner_(context.runner()),
      first_writes_to_tested_(writes_to_tested(query, storage_)) {
    for (const Clause& clause : pattern_.clauses) {
        refuse_relations(storage_, clause.filter.required);
        refuse_relations(storage_, clause.filter.excluded);
    }
    rows_ = query.rows_in(storage_, context.detail_state().history);
    for (const Nearness* nearness : query.indices) {
        held_.push_back(nearness->hold(context));
    }
    LiveCounts counts{rounded(entities_.alive_count()), {}};
    for (ClauseId id = 0; id < pattern_.clauses.size(); ++id) {
        sources_.push_back({});
        const Clause& clause = pattern_.clauses[id];
        if (clause.kind == ClauseKind::near) {
            const auto found = std::ranges::find(query.indices, clause.term->nearness->index, &Nearness::index);
            sources_[id].index = held_[found - query.indices.begin()].get();
        } else if (clause.kind == ClauseKind::link || clause.kind == ClauseKind::linked ||
                   clause.kind == ClauseKind::path) {
            sources_[id].links = links_of(storage_, clause.relation());
        }
        counts.clauses.push_back(counts_of(id));
    }
    plans_ = query.plans_for(std::move(counts));
}

ClauseCounts Search::counts_of(ClauseId id) const noexcept {
    if (const LinkView& links = sources_[id].links; links.size() != 0) {
        return {rounded(links.size()),
                {rounded(links.linked_count(as_source)), rounded(links.linked_count(as_target))},
                links.is_exclusive()};
    }
    if (sources_[id].index != nullptr) {
        return {rounded(sources_[id].index->size())};
    }
    if (pattern_.clauses[id].is_bare_filter()) {
        return {rounded(entities_.alive_count() - rows_[id]->size())};
    }
    return {rows_[id] ? rounded(rows_[id]->size()) : 0};
}

/// A body that takes an index may write positions row by row, which moves no version meanwhile.
PathCachePool* Search::path_caches() const {
    return held_.empty() && writes_to_tested(query_, storage_) == first_writes_to_tested_ ? &path_caches_ : nullptr;
}

} // namespace shoal::detail
