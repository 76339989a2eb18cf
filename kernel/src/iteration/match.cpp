#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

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

/// A tag gets an offset of 0, so that only its absence shows.
void append_offsets(const Storage& storage, const Archetype& archetype, ColumnUse use,
                    std::vector<std::size_t>& offsets) {
    const auto append = [&](std::uint32_t first, std::size_t field) {
        offsets.push_back(first == not_found ? absent_column : archetype.columns()[first + field].offset);
    };
    const TypeId component = storage.types.find(*use.type);
    if (use.type->is_tag) {
        offsets.push_back(archetype.has(component) ? 0 : absent_column);
    }
    for (std::size_t field = 0; field < use.type->column_count(); ++field) {
        append(archetype.first_column(component), field);
    }
    if (use.with_stamps) {
        append(archetype.stamp_column(component, Detect::changed), 0);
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

std::vector<std::size_t> Match::first_blocks(const Storage& storage) const {
    std::vector<std::size_t> blocks(storage.archetypes.size(), SIZE_MAX);
    for (const MatchedArchetype& matched : matched_) {
        blocks[matched.archetype->index()] = matched.first_block;
    }
    return blocks;
}

void Match::test_new_archetypes(const Storage& storage, const RowFilter& filter) {
    if (trims_ != storage.trims) {
        trims_ = storage.trims;
        passing_ = std::vector<std::size_t>();
        tested_ = 0;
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
    const auto test = [&](std::size_t rank) {
        const auto has = [archetype = all[rank]](TypeId component) { return archetype->has(component); };
        if (std::ranges::all_of(required, has) && std::ranges::none_of(excluded, has)) {
            passing_.push_back(rank);
        }
        tested_ = rank + 1;
    };
    if (required.empty()) {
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

void Match::rescan(const Storage& storage, const RowFilter& filter) {
    if (!storage.relations.empty()) {
        refuse_links_in_filter(storage, filter.required);
        refuse_links_in_filter(storage, filter.excluded);
    }
    test_new_archetypes(storage, filter);
    matched_.clear();
    offsets_.clear();
    block_count_ = 0;
    row_count_ = 0;
    for (const std::size_t rank : passing_) {
        const Archetype& archetype = *storage.archetypes.in_storage_order()[rank];
        if (archetype.size() == 0) {
            continue;
        }
        matched_.push_back({&archetype, rank, block_count_, row_count_, nullptr});
        block_count_ += archetype.block_count();
        row_count_ += archetype.size();
        for (const ColumnUse use : filter.columns) {
            append_offsets(storage, archetype, use, offsets_);
        }
    }
    for (std::size_t i = 0; i < matched_.size(); ++i) {
        matched_[i].offsets = offsets_.data() + (i * (offsets_.size() / matched_.size()));
    }
    version_ = storage.structure_version();
}

} // namespace shoal::detail
