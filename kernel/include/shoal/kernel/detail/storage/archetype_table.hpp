#pragma once

#include <shoal/kernel/detail/storage/entity_table.hpp>
#include <shoal/kernel/detail/storage/route.hpp>
#include <shoal/kernel/detail/support/address_map.hpp>

#include <map>
#include <span>
#include <vector>

namespace shoal::detail {

/// A world's archetypes, and the cached answers to "where does a row go when it gains or loses this bundle?".
class ArchetypeTable {
public:
    /// Where a spawn of one bundle goes. Sparse components are no part of any archetype here.
    struct BundleHome {
        Archetype* archetype;
        /// In the bundle's order.
        std::vector<TypeId> components;
    };

    explicit ArchetypeTable(BlockDirectory& directory);
    /// `directory` is a copy of the other's.
    ArchetypeTable(const ArchetypeTable& other, const TypeRegistry& types, BlockDirectory& directory);

    [[nodiscard]] const BlockDirectory& directory() const noexcept { return *directory_; }
    [[nodiscard]] Archetype& operator[](std::uint32_t index) const noexcept { return *archetypes_[index]; }
    [[nodiscard]] std::size_t size() const noexcept { return nodes_.size(); }

    /// Storage order: the archetypes that have held a row, by when they first did. One that a failed call or a chain
    /// of commands merely passed through has no place in it.
    [[nodiscard]] std::span<Archetype* const> in_storage_order() const noexcept {
        return {storage_order_.data(), storage_order_.size()};
    }

    /// The places in storage order of the archetypes that have the component, ascending.
    [[nodiscard]] std::span<const std::uint32_t> ranks_with(TypeId component) const noexcept {
        return component < by_component_.size() ? by_component_[component].ranks : std::span<const std::uint32_t>();
    }
    /// A number that one batch of changes may keep with an archetype. It must put `not_found` back.
    [[nodiscard]] std::uint32_t& batch_slot(std::uint32_t index) noexcept { return nodes_[index].batch_slot; }

    /// Takes in `count` rows that were constructed past the archetype's end.
    void append_rows(Archetype& archetype, std::size_t count) noexcept {
        if (archetype.size() == 0 && count != 0) {
            enter_storage_order(archetype);
        }
        archetype.touch_rows(archetype.size(), count);
        archetype.set_size(archetype.size() + count);
    }

    void append_row(Archetype& archetype) noexcept {
        expect_row(archetype);
        archetype.set_size(archetype.size() + 1);
    }
    /// As `append_row`, for a caller that sets the size itself.
    void expect_row(Archetype& archetype) noexcept {
        if (archetype.size() == 0) [[unlikely]] {
            enter_storage_order(archetype);
        }
        archetype.touch(archetype.size() / block_rows);
    }

    /// Valid until the next call.
    const BundleHome& home_of(const Bundle& bundle, TypeRegistry& types) {
        const std::uint32_t known = home_indices_.find(&bundle);
        return known != not_found ? homes_[known] : add_home(bundle, types);
    }
    /// For each of the bundle's types, where its first column lies in a block of its home. They hold until that
    /// archetype's layout changes.
    const std::size_t* first_offsets(const Bundle& bundle, TypeRegistry& types);
    enum class Edge : std::uint8_t { with, without };
    const Route& follow(std::uint32_t source, Edge edge, const Bundle& bundle, TypeRegistry& types) {
        const Route* known = nodes_[source].routes[static_cast<std::size_t>(edge)].find(&bundle);
        return known != nullptr ? *known : add_route(source, edge, bundle, types);
    }

    /// Puts a new archetype at the end of storage order. Null if there is one of these sorted components.
    Archetype* add_in_order(std::vector<TypeId> components, const TypeRegistry& types);
    /// Drops the empty archetypes. The rest, and their blocks, get new numbers, and their entities new places.
    void drop_empty(EntityTable& entities);

private:
    struct Node {
        /// By `Edge`.
        std::array<AddressMap<const Route*, nullptr>, 2> routes;
        bool in_storage_order = false;
        std::uint32_t batch_slot = not_found;
    };
    /// The archetypes that have one component.
    struct Holders {
        /// It has room for all of them, so that entering storage order can't fail.
        std::vector<std::uint32_t> ranks;
        std::size_t count = 0;
    };

    void add_holder(std::span<const TypeId> components);
    void append_to_order(Archetype& archetype) noexcept;
    Archetype& find_or_add(std::vector<TypeId> components, const TypeRegistry& types);
    const BundleHome& add_home(const Bundle& bundle, TypeRegistry& types);
    const Route& add_route(std::uint32_t source, Edge edge, const Bundle& bundle, TypeRegistry& types);
    void enter_storage_order(Archetype& archetype) noexcept;

    std::vector<OwningPointer<Archetype>> archetypes_;
    /// By the same index.
    std::vector<Node> nodes_;
    std::vector<Archetype*> storage_order_;
    std::vector<Holders> by_component_;
    std::map<std::vector<TypeId>, std::uint32_t> by_components_;
    std::vector<BundleHome> homes_;
    /// By the same index, for the homes that `first_offsets` was asked about.
    std::vector<std::vector<std::size_t>> home_offsets_;
    AddressIndex home_indices_;
    std::vector<OwningPointer<Route>> routes_;
    BlockDirectory* directory_;
};

} // namespace shoal::detail
