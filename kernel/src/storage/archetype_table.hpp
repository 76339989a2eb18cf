#pragma once

#include "entity_allocator.hpp"
#include "types/type_registry.hpp"

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <span>
#include <vector>

namespace shoal::detail {

/// A world's archetypes, which it finds by index, by their components, or by one component.
class ArchetypeTable {
public:
    explicit ArchetypeTable(BlockDirectory& directory);

    /// Lists `copies` of another table's archetypes in this empty one. It owns none of them until `own` is called.
    void list_copies(const ArchetypeTable& source, std::span<Archetype* const> copies);
    void own(OwningPointer<Archetype> archetype) noexcept { archetypes_[archetype->index()] = std::move(archetype); }
    /// For a table that is about to be destroyed.
    [[nodiscard]] OwningPointer<Archetype> release(std::uint32_t index) noexcept {
        return std::move(archetypes_[index]);
    }

    [[nodiscard]] const BlockDirectory& directory() const noexcept { return *directory_; }
    [[nodiscard]] Archetype& operator[](std::uint32_t index) const noexcept { return *archetypes_[index]; }
    [[nodiscard]] std::size_t size() const noexcept { return archetypes_.size(); }

    /// Storage order: the archetypes that have held a row, by when they first did. One that a failed call or a chain
    /// of commands merely passed through is not in it. An archetype's position here is its rank.
    [[nodiscard]] std::span<Archetype* const> in_storage_order() const noexcept {
        return {storage_order_.data(), storage_order_.size()};
    }

    /// `not_found` for one that is not in storage order.
    [[nodiscard]] std::uint32_t rank_of(std::uint32_t index) const noexcept { return ranks_[index]; }
    /// The ranks of the archetypes that have the component, ascending.
    [[nodiscard]] std::span<const std::uint32_t> ranks_with(TypeId component) const noexcept {
        return component < by_component_.size() ? by_component_[component].ranks : std::span<const std::uint32_t>();
    }

    /// Takes in `count` rows that were constructed past the archetype's end.
    void append_rows(Archetype& archetype, std::size_t count) noexcept {
        expect_rows(archetype, count);
        archetype.set_size(archetype.size() + count);
    }
    /// The same for a caller that sets the size itself, afterwards.
    void expect_rows(Archetype& archetype, std::size_t count) noexcept {
        if (archetype.size() == 0 && count != 0) [[unlikely]] {
            enter_storage_order(archetype);
        }
        archetype.touch_rows(archetype.size(), count);
    }

    /// `components` is sorted, and has no sparse type.
    Archetype& find_or_add(std::span<const TypeId> components, const TypeRegistry& types);
    /// Puts a new archetype at the end of storage order. Null if there is one of these sorted components.
    Archetype* add_in_order(std::span<const TypeId> components, const TypeRegistry& types);
    /// Drops the empty archetypes. The rest, and their blocks, get new numbers, and their entities new places.
    void drop_empty(EntityAllocator& entities);

private:
    /// The archetypes that have one component.
    struct Holders {
        /// It has room for all of them, so that entering storage order can't fail.
        std::vector<std::uint32_t> ranks;
        std::size_t count = 0;
    };

    /// The archetype's key in `by_components_`, or the key that it would get.
    [[nodiscard]] std::uint64_t key_of(std::span<const TypeId> components) const noexcept;
    /// Takes the memory for one more archetype, so that adding it can't fail.
    void reserve_one(std::span<const TypeId> components);
    void enter_storage_order(Archetype& archetype) noexcept;
    void append_to_order(Archetype& archetype) noexcept;

    std::vector<OwningPointer<Archetype>> archetypes_;
    /// By the same index.
    std::vector<std::uint32_t> ranks_;
    std::vector<Archetype*> storage_order_;
    std::vector<Holders> by_component_;
    AddressMap<Archetype*, nullptr, std::uint64_t> by_components_;
    BlockDirectory* directory_;
};

} // namespace shoal::detail
