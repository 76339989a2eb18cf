#include "archetype_table.hpp"

#include <algorithm>
#include <bit>

namespace shoal::detail {

ArchetypeTable::ArchetypeTable(BlockDirectory& directory) : directory_(&directory) {}

void ArchetypeTable::list_copies(const ArchetypeTable& source, std::span<Archetype* const> copies) {
    archetypes_.resize(copies.size());
    ranks_ = source.ranks_;
    storage_order_.reserve(copies.size());
    for (const Archetype* archetype : source.storage_order_) {
        storage_order_.push_back(copies[archetype->index()]);
    }
    by_component_.resize(source.by_component_.size());
    for (std::size_t type = 0; type < by_component_.size(); ++type) {
        by_component_[type].ranks.reserve(source.by_component_[type].count);
        by_component_[type] = source.by_component_[type];
    }
    by_components_ = source.by_components_;
    by_components_.change_values([copies](const Archetype* archetype) { return copies[archetype->index()]; });
}

std::uint64_t ArchetypeTable::key_of(std::span<const TypeId> components) const noexcept {
    std::uint64_t key = 1;
    for (const TypeId component : components) {
        key = std::rotl((key + component) * 0x9E37'79B9'7F4A'7C15ULL, 29);
    }
    // It is odd, and so never 0. If other components have the same hash, the next odd number is tried.
    for (key |= 1U;; key += 2) {
        const Archetype* found = by_components_.find(key);
        if (found == nullptr || std::ranges::equal(found->components(), components)) {
            return key;
        }
    }
}

void ArchetypeTable::reserve_one(std::span<const TypeId> components) {
    reserve_more(archetypes_, 1);
    ranks_.resize(archetypes_.capacity(), not_found);
    storage_order_.reserve(archetypes_.capacity());
    by_components_.reserve_one();
    for (const TypeId component : components) {
        by_component_.resize(std::max<std::size_t>(by_component_.size(), component + 1));
        Holders& holders = by_component_[component];
        holders.ranks.reserve(std::bit_ceil(holders.count + 1));
        ++holders.count;
    }
}

Archetype& ArchetypeTable::find_or_add(std::span<const TypeId> components, const TypeRegistry& types) {
    const std::uint64_t key = key_of(components);
    if (Archetype* found = by_components_.find(key)) {
        return *found;
    }
    reserve_one(components);
    archetypes_.push_back(make_owned<Archetype>(static_cast<std::uint32_t>(size()),
                                                std::vector(components.begin(), components.end()), types, directory_));
    by_components_.insert(key, archetypes_.back().get());
    return *archetypes_.back();
}

Archetype* ArchetypeTable::add_in_order(std::span<const TypeId> components, const TypeRegistry& types) {
    if (by_components_.find(key_of(components)) != nullptr) {
        return nullptr;
    }
    Archetype& archetype = find_or_add(components, types);
    enter_storage_order(archetype);
    return &archetype;
}

[[gnu::noinline]] void ArchetypeTable::enter_storage_order(Archetype& archetype) noexcept {
    if (ranks_[archetype.index()] == not_found) {
        ranks_[archetype.index()] = static_cast<std::uint32_t>(storage_order_.size());
        append_to_order(archetype);
    }
}

void ArchetypeTable::append_to_order(Archetype& archetype) noexcept {
    for (const TypeId component : archetype.components()) {
        by_component_[component].ranks.push_back(static_cast<std::uint32_t>(storage_order_.size()));
    }
    storage_order_.push_back(&archetype);
}

void ArchetypeTable::drop_empty(EntityAllocator& entities) {
    ArchetypeTable kept(*directory_);
    for (Archetype* archetype : storage_order_) {
        if (archetype->size() != 0) {
            kept.reserve_one(archetype->components());
            kept.by_components_.insert(kept.key_of(archetype->components()), archetype);
            kept.archetypes_.emplace_back();
            kept.append_to_order(*archetype);
        }
    }
    // Nothing fails from here on.
    directory_->clear();
    for (std::uint32_t index = 0; index < kept.size(); ++index) {
        Archetype& archetype = *kept.storage_order_[index];
        kept.archetypes_[index] = std::move(archetypes_[archetype.index()]);
        kept.ranks_[index] = index;
        archetype.renumber(index);
        for (std::size_t row = 0; row < archetype.size(); ++row) {
            entities.move(archetype.entity(row), archetype.place_of(row));
        }
    }
    *this = std::move(kept);
}

} // namespace shoal::detail
