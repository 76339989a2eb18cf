#include "compiled_query.hpp"

#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/query/detail/nearness.hpp>

namespace shoal::detail {
namespace {

void add_once(std::vector<ComponentType>& types, const ComponentType& type) {
    if (std::ranges::count(types, type) == 0) {
        types.push_back(type);
    }
}

void require_link(const Pattern& pattern, const std::vector<std::string>& ends, const ComponentType& relation) {
    const SourceSlots slots{pattern.find_column(ends[0]), pattern.find_column(ends[1])};
    const auto is_that_link = [&](ClauseId id) {
        const Clause& clause = pattern.clauses[id];
        return clause.kind == ClauseKind::link && clause.slots == slots && clause.term->types.front() == relation;
    };
    if (std::ranges::none_of(pattern.groups[Pattern::root].clauses, is_that_link)) {
        throw Error("no term of the query says that " + relation.name() + " leads from " + pattern.name_of(slots[0]) +
                    " to " + pattern.name_of(slots[1]) + ": add `related`, name its source first, or select a pointer");
    }
}

} // namespace

const Chain* PlanCache::find(SlotSet pinned, Goal goal) const noexcept {
    for (const Entry* entry = newest_.load(std::memory_order_acquire); entry != nullptr; entry = entry->older) {
        if (entry->pinned == pinned && entry->goal == goal) {
            return entry->chain.get();
        }
    }
    return nullptr;
}

const Chain& PlanCache::plan(const Pattern& pattern, SlotSet pinned, Goal goal) {
    if (const Chain* chain = find(pinned, goal)) {
        return *chain;
    }
    const std::scoped_lock lock(mutex_);
    if (const Chain* chain = find(pinned, goal)) {
        return *chain;
    }
    const Entry& entry =
        entries_.emplace_front(Entry{pinned, goal, make_plan(pattern, counts_, pinned, goal), newest_});
    newest_.store(&entry, std::memory_order_release);
    return *entry.chain;
}

CompiledQuery::CompiledQuery(Terms written_terms, std::vector<Selection> selected)
    : terms(std::move(written_terms)), selections(std::move(selected)), pattern(make_pattern(terms)) {
    std::ranges::for_each(pattern.clauses, [this](const Clause& clause) { note_clause(clause); });
    std::ranges::for_each(selections, [this](const Selection& selection) { note_selection(selection); });
    for (std::size_t i = 0; selections.empty() && i < pattern.columns.size(); ++i) {
        results.push_back({pattern.columns[i], pattern.columns[i]});
    }
    if (const auto both = std::ranges::find_first_of(written, tested); both != written.end()) {
        throw Error(
            "a query both tests and writes " + both->name() +
            ", so its tuples would depend on how far the search had got: test the value in the visitor, or send "
            "the change as a message");
    }
}

void CompiledQuery::note_clause(const Clause& clause) {
    ticks.insert(ticks.end(), clause.filter.newer.begin(), clause.filter.newer.end());
    if (clause.kind == ClauseKind::test) {
        std::ranges::for_each(clause.term->types, [this](const ComponentType& type) { add_once(tested, type); });
    } else if (clause.kind == ClauseKind::near) {
        const Nearness& nearness = *clause.term->nearness;
        add_once(tested, nearness.position);
        if (std::ranges::count(indices, nearness.index, &Nearness::index) == 0) {
            indices.push_back(&nearness);
        }
    }
}

void CompiledQuery::note_selection(const Selection& selection) {
    const ResultSlots slots{pattern.find_column(selection.sources.front()),
                            pattern.find_column(selection.sources.back())};
    if (selection.kind == ResultKind::component && selection.type) {
        refuse_as_component(selection.type->detail_info());
        add_once(selection.writes ? written : read, *selection.type);
        for (std::size_t i = 0; i < results.size(); ++i) {
            const Selection& earlier = selections[i];
            if (earlier.kind == selection.kind && earlier.type == selection.type &&
                (earlier.writes || selection.writes)) {
                overlaps.push_back({{results[i].first, slots.first}, *selection.type});
            }
        }
        if (std::ranges::count(overlaps, std::array{slots.first, slots.first}, &Overlap::slots) != 0) {
            throw Error("a query selects the " + selection.type->name() + " of " + pattern.name_of(slots.first) +
                        " twice, and writes it: select it once");
        }
    }
    results.push_back(slots);
}

ClauseRows CompiledQuery::rows_in(const Storage& storage, ReaderHistory history) const {
    const std::scoped_lock lock(mutex_);
    if (storage_.lock().get() != &storage) {
        rows_ = {};
        storage_ = RowView(storage).identity();
    }
    while (rows_.size() < pattern.clauses.size()) {
        rows_.push_back(nullptr);
    }
    for (std::size_t id = 0; id < rows_.size(); ++id) {
        const Clause& clause = pattern.clauses[id];
        std::shared_ptr<SourceRows>& rows = rows_[id];
        if (clause.kind == ClauseKind::filter && (!rows || !rows->is_current(storage))) {
            if (rows.use_count() != 1) {
                rows = std::make_shared<SourceRows>(clause.filter);
            }
            rows->update(storage, history);
        }
    }
    return rows_;
}

void CompiledQuery::release(ClauseRows& rows) const noexcept {
    const std::scoped_lock lock(mutex_);
    rows = {};
}

std::shared_ptr<PlanCache> CompiledQuery::plans_for(LiveCounts counts) const {
    const std::scoped_lock lock(mutex_);
    if (!plans_ || plans_->counts() != counts) {
        plans_ = std::make_shared<PlanCache>(std::move(counts));
    }
    return plans_;
}

SharedQuery compile(Terms terms, std::vector<Selection> selections) {
    return std::make_shared<const CompiledQuery>(std::move(terms), std::move(selections));
}

SharedQuery compile_with(const CompiledQuery& query, Selection selection) {
    Terms terms = query.terms;
    for (const std::string& source : selection.sources) {
        const SourceSlot slot = query.pattern.find_column(source);
        if (!selection.is_optional && (query.pattern.groups[Pattern::root].own & slot_bit(slot)) == 0) {
            throw Error(query.pattern.name_of(slot) + " is optional, and so may be null: select a pointer");
        }
    }
    if (selection.type && selection.kind == ResultKind::component && !selection.is_optional) {
        terms.push_back({TermKind::has, {selection.sources.front()}, {*selection.type}});
    } else if (selection.type && !selection.is_optional) {
        require_link(query.pattern, selection.sources, *selection.type);
    }
    std::vector<Selection> selections = query.selections;
    selections.push_back(std::move(selection));
    return compile(std::move(terms), std::move(selections));
}

std::vector<std::string> source_names(const CompiledQuery& query) {
    std::vector<std::string> names;
    std::ranges::transform(query.pattern.columns, std::back_inserter(names),
                           [&](SourceSlot slot) { return query.pattern.names[slot]; });
    return names;
}

std::span<const ResultSlots> result_slots(const CompiledQuery& query) noexcept { return query.results; }

} // namespace shoal::detail
