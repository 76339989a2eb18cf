#include <shoal/kernel/detail/match.hpp>

namespace shoal::detail {
namespace {

std::vector<TypeId> ids_of(const Storage& storage, std::span<const TypeInfo* const> types) {
    std::vector<TypeId> ids(types.size());
    std::ranges::transform(types, ids.begin(), [&](const TypeInfo* type) { return storage.types.find(*type); });
    return ids;
}

/// A tag gets an offset of 0, so that only its absence shows.
void append_offsets(const Storage& storage, const Archetype& archetype, const TypeInfo* type,
                    std::vector<std::size_t>& offsets) {
    const std::uint32_t first = archetype.first_column(storage.types.find(*type));
    for (std::size_t field = 0; field < std::max<std::size_t>(1, type->fields.size()); ++field) {
        if (first == not_found) {
            offsets.push_back(absent_column);
        } else {
            offsets.push_back(type->is_tag ? 0 : archetype.columns()[first + field].offset);
        }
    }
}

} // namespace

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
    if (required.empty()) {
        excluded.push_back(storage.resource_marker);
    }
    for (; tested_ < all.size(); ++tested_) {
        const auto has = [archetype = all[tested_]](TypeId component) { return archetype->has(component); };
        if (std::ranges::all_of(required, has) && std::ranges::none_of(excluded, has)) {
            passing_.push_back(tested_);
        }
    }
}

void Match::rescan(const Storage& storage, const RowFilter& filter) {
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
        for (const TypeInfo* type : filter.columns) {
            append_offsets(storage, archetype, type, offsets_);
        }
    }
    for (std::size_t i = 0; i < matched_.size(); ++i) {
        matched_[i].offsets = offsets_.data() + (i * (offsets_.size() / matched_.size()));
    }
    version_ = storage.structure_version();
}

} // namespace shoal::detail
