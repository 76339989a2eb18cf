#include "search.hpp"

#include "planning/known_use.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// To the nearest power of two, so that a plan lasts while a world changes a little.
double rounded(std::size_t count) noexcept { return static_cast<double>(std::bit_floor(count + (count * 2 / 5))); }

void refuse_relations(const Storage& storage, const std::vector<const TypeInfo*>& components) {
    for (const TypeInfo* type : components) {
        const TypeId id = storage.types.find(*type);
        if (storage.relations.find(id) != nullptr && use_in(storage, id) == KnownUse::relation) {
            throw Error(
                "a query takes " + name_of(*type) +
                " for a component, but in this world it is a relation: name both its ends, of which one may be \"_\"");
        }
    }
}

/// Null if the world has never had such a link.
const LinkTable* links_of(const Storage& storage, const TypeInfo& relation) {
    const TypeId id = storage.types.find(relation);
    const LinkTable* table = storage.relations.find(id);
    if (table == nullptr && id != not_found && use_in(storage, id) == KnownUse::component) {
        throw Error("a query takes " + name_of(relation) +
                    " for a relation, but in this world it is a component: use `with`, or if it is both, call "
                    "declare_relation");
    }
    return table;
}

} // namespace

std::uint64_t writes_to_tested(const CompiledQuery& query, const Storage& storage) {
    std::uint64_t writes = 0;
    for (const ComponentType& type : query.tested) {
        writes += storage.write_version(storage.types.find(type.detail_info()));
    }
    return writes;
}

Search::Search(const CompiledQuery& query, SystemContext context)
    : query_(query), pattern_(query.pattern), storage_(*context.detail_state().storage), runner_(context.runner()),
      sources_(pattern_.clauses.size()), first_writes_to_tested_(writes_to_tested(query, storage_)) {
    for (const Clause& clause : pattern_.clauses) {
        refuse_relations(storage_, clause.filter.required);
        refuse_relations(storage_, clause.filter.excluded);
    }
    rows_ = query.rows_in(storage_, context.detail_state().history);
    for (const Nearness* nearness : query.indices) {
        held_.push_back(nearness->hold(context));
    }
    LiveCounts counts{rounded(storage_.entities.alive_count()), std::vector<ClauseCounts>(sources_.size())};
    for (ClauseId id = 0; id < sources_.size(); ++id) {
        const Clause& clause = pattern_.clauses[id];
        if (clause.kind == ClauseKind::near) {
            const auto found = std::ranges::find(query.indices, clause.term->nearness->index, &Nearness::index);
            sources_[id].index = held_[found - query.indices.begin()].get();
        } else if (clause.kind == ClauseKind::link || clause.kind == ClauseKind::linked ||
                   clause.kind == ClauseKind::path) {
            sources_[id].table = links_of(storage_, clause.relation());
        }
        counts.clauses[id] = counts_of(id);
    }
    plans_ = query.plans_for(std::move(counts));
}

ClauseCounts Search::counts_of(ClauseId id) const noexcept {
    if (const LinkTable* table = sources_[id].table; table != nullptr && table->size() != 0) {
        return {rounded(table->size()),
                {rounded(table->linked_count(as_source)), rounded(table->linked_count(as_target))},
                table->rules().exclusive};
    }
    if (sources_[id].index != nullptr) {
        return {rounded(sources_[id].index->size())};
    }
    if (pattern_.clauses[id].is_bare_filter()) {
        return {rounded(storage_.entities.alive_count() - rows_[id]->size())};
    }
    return {rows_[id] ? rounded(rows_[id]->size()) : 0};
}

/// A body that takes an index may write positions row by row, which moves no version meanwhile.
PathCachePool* Search::path_caches() const {
    return held_.empty() && writes_to_tested(query_, storage_) == first_writes_to_tested_ ? &path_caches_ : nullptr;
}

SortedLinks::View Search::links(LinkSide side) const {
    const LinkTable* table = sources_[side.clause].table;
    return table != nullptr ? table->sorted(side.end, runner_).view() : SortedLinks::View();
}

Indices Search::linked_groups(LinkSide side) const {
    const LinkTable* table = sources_[side.clause].table;
    return table != nullptr ? table->sorted(side.end, runner_).groups() : Indices();
}

std::size_t Search::linked_count(LinkSide side) const noexcept {
    const LinkTable* table = sources_[side.clause].table;
    return table != nullptr ? table->linked_count(side.end) : 0;
}

} // namespace shoal::detail
