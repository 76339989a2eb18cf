#include "storage/storage.hpp"

#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// Even the smallest match reads this many notes of the journal, since its users save work if it has not changed.
constexpr std::size_t few_notes = 8;

/// Leaves out the sparse ones, which no archetype has.
std::vector<TypeId> ids_of(const Storage& storage, std::span<const TypeInfo* const> types) {
    std::vector<TypeId> ids;
    for (const TypeInfo* type : types) {
        if (!type->is_sparse) {
            ids.push_back(storage.types.find(*type));
        }
    }
    return ids;
}

std::size_t count_offsets(const RowFilter& filter) noexcept {
    std::size_t count = 0;
    for (const ColumnUse use : filter.columns) {
        count += std::max<std::size_t>(1, use.type->column_count()) + (use.with_stamps ? 1 : 0);
    }
    return count;
}

/// A tag gets an offset of 0, so that only its absence shows.
void find_offsets(const Storage& storage, const Archetype& archetype, const RowFilter& filter, std::size_t* offsets) {
    const auto add = [&](std::uint32_t first, std::size_t field) {
        *offsets++ = first == not_found ? absent_column : archetype.columns()[first + field].offset;
    };
    for (const ColumnUse use : filter.columns) {
        const TypeId component = storage.types.find(*use.type);
        if (use.type->is_tag) {
            *offsets++ = archetype.has(component) ? 0 : absent_column;
        }
        for (std::size_t field = 0; field < use.type->column_count(); ++field) {
            add(archetype.first_column(component), field);
        }
        if (use.with_stamps) {
            add(archetype.stamp_column(component, Detect::changed), 0);
        }
    }
}

/// As a requirement or as an optional component.
bool asks_for(const Storage& storage, const RowFilter& filter, TypeId marker) {
    const auto is_marker = [&](const TypeInfo* type) { return storage.types.find(*type) == marker; };
    return std::ranges::any_of(filter.required, is_marker) ||
           std::ranges::any_of(filter.columns, is_marker, &ColumnUse::type);
}

/// A link is no component, so such a filter would pass no row, or every one.
void refuse_links_in_filter(const Storage& storage, std::span<const TypeInfo* const> types) {
    for (const TypeInfo* type : types) {
        const TypeId id = storage.types.find(*type);
        if (const LinkTable* table = storage.relations.find(id);
            table != nullptr && table->size() != 0 && !storage.has_as_component(id)) {
            throw Error(name_of(*type) +
                        " is taken for a component, but in this world it is a relation: take TargetsOf or SourcesOf, "
                        "which is empty for a row with no link, or give the component a type of its own");
        }
    }
}

bool skips_resources(const Storage& storage, const RowFilter& filter) {
    return filter.required.empty() && !filter.includes_resources && !asks_for(storage, filter, storage.resource_marker);
}

} // namespace

bool RowFilter::admits_resource(const Storage& storage, Entity resource) const {
    const auto has = [&](const TypeInfo* type) {
        return static_cast<bool>(storage.find(resource, storage.types.find(*type)));
    };
    return !skips_resources(storage, *this) && std::ranges::all_of(required, has) &&
           std::ranges::none_of(excluded, has);
}

bool RowFilter::selects_rows() const noexcept {
    return !newer.empty() || std::ranges::any_of(required, &TypeInfo::is_sparse) ||
           std::ranges::any_of(excluded, &TypeInfo::is_sparse);
}

bool RowFilter::visits_switched_off(const Storage& storage) const {
    return includes_off || asks_for(storage, *this, storage.off_marker);
}

void RowFilter::refuse_built_in_relation() const {
    std::ranges::for_each(required, [](const TypeInfo* type) { refuse_as_component(*type); });
    std::ranges::for_each(excluded, [](const TypeInfo* type) { refuse_as_component(*type); });
    std::ranges::for_each(columns, [](ColumnUse use) { refuse_as_component(*use.type); });
}

const MatchedArchetype* Match::find(const Storage& storage, std::uint32_t archetype) const noexcept {
    const std::uint32_t rank = storage.archetypes.rank_of(archetype);
    // A binary search whose branches depend on the count alone, since callers ask for archetypes in no order.
    std::size_t first = 0;
    for (std::size_t count = matched_.size(); count > 1; count -= count / 2) {
        first += (count / 2) * static_cast<std::size_t>(matched_[first + (count / 2)].rank <= rank);
    }
    return !matched_.empty() && matched_[first].rank == rank ? &matched_[first] : nullptr;
}

void Match::add_passing(const Archetype& archetype, std::size_t rank) {
    // No archetype with rows has version 0, so the offsets will be found when it has some.
    passing_.push_back({&archetype, static_cast<std::uint32_t>(rank), 0, 0, 0, nullptr, nullptr, nullptr, nullptr, 0});
}

void Match::test_new_archetypes(const Storage& storage, const RowFilter& filter) {
    if (trims_ != storage.trims) {
        trims_ = storage.trims;
        passing_ = std::vector<MatchedArchetype>();
        matched_.clear();
        tested_ = 0;
        journal_position_ = 0;
        ++shape_version_;
    }
    if (filter.walks_sparse_set) {
        const SparseSet* set = storage.sparse_sets.find(storage.types.find(*filter.required.front()));
        if (set != nullptr && passing_.empty()) {
            add_passing(set->values(), 0);
        }
        return;
    }
    const std::span<Archetype* const> all = storage.archetypes.in_storage_order();
    if (tested_ == all.size()) {
        return;
    }
    const std::vector<TypeId> required = ids_of(storage, filter.required);
    std::vector<TypeId> excluded = ids_of(storage, filter.excluded);
    if (skips_resources(storage, filter)) {
        excluded.push_back(storage.resource_marker);
    }
    if (!filter.visits_switched_off(storage)) {
        excluded.push_back(storage.off_marker);
    }
    const TypeId ghost_tag = filter.ghosts != nullptr && storage.tile ? storage.types.find(*filter.ghosts) : not_found;
    const auto test = [&](std::size_t rank) {
        const auto has = [archetype = all[rank]](TypeId component) { return archetype->has(component); };
        if (storage.holds_ghosts(*all[rank])
                ? ghost_tag != not_found && has(ghost_tag)
                : std::ranges::all_of(required, has) && std::ranges::none_of(excluded, has)) {
            add_passing(*all[rank], rank);
        }
        tested_ = rank + 1;
    };
    if (required.empty() || ghost_tag != not_found) {
        while (tested_ < all.size()) {
            test(tested_);
        }
        return;
    }
    // Only the archetypes that have its rarest component can pass.
    const auto holders = [&storage](TypeId component) { return storage.archetypes.ranks_with(component); };
    const std::span<const std::uint32_t> ranks =
        holders(std::ranges::min(required, {}, [&](TypeId component) { return holders(component).size(); }));
    std::for_each(std::ranges::lower_bound(ranks, tested_), ranks.end(), test);
    tested_ = all.size();
}

inline void Match::read_archetype(const Storage& storage, const RowFilter& filter, MatchedArchetype& passing) noexcept {
    const auto index = static_cast<std::size_t>(&passing - passing_.data());
    const Archetype& archetype = *passing.archetype;
    const std::size_t old_blocks = passing.block_count();
    passing.rows = static_cast<std::uint32_t>(archetype.size());
    shape_version_ += passing.block_count() != old_blocks ? 1 : 0;
    if (passing.rows == 0) {
        return;
    }
    const bool has_new_memory = passing.memory_version != archetype.memory_version();
    if (has_new_memory) [[unlikely]] {
        ++shape_version_;
        find_offsets(storage, archetype, filter, offsets_.data() + (index * offset_count_));
        passing.first_cells = archetype.block(0);
        passing.first_entities = &archetype.entity(0);
        passing.memory_version = archetype.memory_version();
    }
    // An archetype of full blocks grows without moving its rows, but its summaries do move.
    for (std::size_t i = 0; i < filter.newer.size() && (has_new_memory || archetype.capacity() >= block_rows); ++i) {
        const std::uint32_t column =
            archetype.stamp_column(storage.types.find(*filter.newer[i].type), filter.newer[i].kinds);
        summaries_[(index * filter.newer.size()) + i] = column != not_found ? archetype.summaries(column) : nullptr;
    }
}

inline void Match::list_occupied(std::size_t summary_count) noexcept {
    std::size_t blocks = 0;
    std::size_t rows = 0;
    matched_.clear();
    const std::size_t* offsets = offsets_.data();
    const Stamp* const* summaries = summaries_.data();
    for (const MatchedArchetype& passing : passing_) {
        if (passing.rows != 0) {
            // By member, since a wide copy would wait for the narrow store that has just set the rows.
            matched_.emplace_back(passing.archetype, passing.rank, passing.rows, blocks, rows, offsets, summaries,
                                  passing.first_cells, passing.first_entities, passing.memory_version);
            blocks += passing.block_count();
            rows += passing.rows;
        }
        offsets += offset_count_;
        summaries += summary_count;
    }
    block_count_ = blocks;
    row_count_ = rows;
    ++version_;
}

/// Returns whether any list had to change its size or its address.
[[gnu::noinline]] bool Match::make_room(const Storage& storage, const RowFilter& filter) {
    is_sized_ = false; // After a throw here, the next call must find the lists' addresses anew.
    test_new_archetypes(storage, filter);
    offset_count_ = count_offsets(filter);
    const bool grows = offsets_.size() != passing_.size() * offset_count_ || matched_.capacity() < passing_.size() ||
                       summaries_.size() != passing_.size() * filter.newer.size();
    const std::uint64_t position = std::exchange(journal_position_, 0);
    offsets_.resize(passing_.size() * offset_count_);
    summaries_.resize(passing_.size() * filter.newer.size());
    shape_version_ += matched_.capacity() < passing_.size() ? 1 : 0;
    reserve_more(matched_, passing_.size() - matched_.size());
    journal_position_ = position;
    is_sized_ = true;
    return grows;
}

void Match::update(const Storage& storage, const RowFilter& filter) {
    if (structure_version_ == storage.structure_version()) {
        return;
    }
    if (!storage.relations.empty()) {
        refuse_links_in_filter(storage, filter.required);
        refuse_links_in_filter(storage, filter.excluded);
    }
    const bool has_room = is_sized_ && tested_ == storage.archetypes.in_storage_order().size() &&
                          trims_ == storage.trims && !filter.walks_sparse_set;
    bool has_changed = !has_room && make_room(storage, filter);

    const ArchetypeJournal& journal = storage.journal();
    if (filter.walks_sparse_set || !journal.reaches(journal_position_) ||
        journal.position() - journal_position_ > passing_.size() + few_notes) {
        std::ranges::for_each(passing_, [&](MatchedArchetype& passing) { read_archetype(storage, filter, passing); });
        has_changed = true;
    } else {
        journal.visit_since(journal_position_, [&](const Archetype& archetype) {
            const std::uint32_t rank = storage.archetypes.rank_of(archetype.index());
            const auto found = std::ranges::lower_bound(passing_, rank, {}, &MatchedArchetype::rank);
            if (found == passing_.end() || found->rank != rank) {
                return true;
            }
            read_archetype(storage, filter, *found);
            has_changed = true;
            return passing_.size() > 1;
        });
    }
    if (has_changed) {
        list_occupied(filter.newer.size());
    }
    journal_position_ = storage.journal().position();
    structure_version_ = storage.structure_version();
}

} // namespace shoal::detail
