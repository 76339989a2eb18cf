#include <shoal/kernel/detail/storage/archetype_table.hpp>

#include <algorithm>
#include <bit>
#include <iterator>

namespace shoal::detail {

ArchetypeTable::ArchetypeTable(BlockDirectory& directory) : directory_(&directory) {}

ArchetypeTable::ArchetypeTable(const ArchetypeTable& other, const TypeRegistry& types, BlockDirectory& directory)
    : directory_(&directory) {
    for (const auto& archetype : other.archetypes_) {
        const std::span<const TypeId> components = archetype->components();
        find_or_add({components.begin(), components.end()}, types).copy_rows(*archetype);
    }
    for (const Archetype* archetype : other.storage_order_) {
        enter_storage_order((*this)[archetype->index()]);
    }
}

Archetype& ArchetypeTable::find_or_add(std::vector<TypeId> components, const TypeRegistry& types) {
    if (const auto found = by_components_.find(components); found != by_components_.end()) {
        return (*this)[found->second];
    }
    const auto index = static_cast<std::uint32_t>(nodes_.size());
    reserve_more(nodes_, 1);
    archetypes_.reserve(nodes_.capacity());
    storage_order_.reserve(nodes_.capacity());
    add_holder(components);
    Node node;
    auto archetype = make_owned<Archetype>(index, components, types, directory_);
    by_components_.emplace(std::move(components), index);
    nodes_.push_back(std::move(node));
    archetypes_.push_back(std::move(archetype));
    return (*this)[index];
}

Archetype* ArchetypeTable::add_in_order(std::vector<TypeId> components, const TypeRegistry& types) {
    if (by_components_.contains(components)) {
        return nullptr;
    }
    Archetype& archetype = find_or_add(std::move(components), types);
    enter_storage_order(archetype);
    return &archetype;
}

[[gnu::noinline]] void ArchetypeTable::enter_storage_order(Archetype& archetype) noexcept {
    if (!std::exchange(nodes_[archetype.index()].in_storage_order, true)) {
        append_to_order(archetype);
    }
}

void ArchetypeTable::add_holder(std::span<const TypeId> components) {
    for (const TypeId component : components) {
        by_component_.resize(std::max<std::size_t>(by_component_.size(), component + 1));
        Holders& holders = by_component_[component];
        holders.ranks.reserve(std::bit_ceil(holders.count + 1));
        ++holders.count;
    }
}

void ArchetypeTable::append_to_order(Archetype& archetype) noexcept {
    for (const TypeId component : archetype.components()) {
        by_component_[component].ranks.push_back(static_cast<std::uint32_t>(storage_order_.size()));
    }
    storage_order_.push_back(&archetype);
}

const ArchetypeTable::BundleHome& ArchetypeTable::add_home(const Bundle& bundle, TypeRegistry& types) {
    std::vector<TypeId> components;
    components.reserve(bundle.types.size());
    for (const TypeInfo* type : bundle.types) {
        components.push_back(types.add(*type));
    }
    std::vector<TypeId> sorted = components;
    std::erase_if(sorted, [&](TypeId component) { return types[component].is_sparse; });
    std::ranges::sort(sorted);
    homes_.push_back({&find_or_add(std::move(sorted), types), std::move(components)});
    home_indices_.insert(&bundle, static_cast<std::uint32_t>(homes_.size() - 1));
    return homes_.back();
}

const std::size_t* ArchetypeTable::first_offsets(const Bundle& bundle, TypeRegistry& types) {
    const auto& [archetype, components] = home_of(bundle, types);
    home_offsets_.resize(homes_.size());
    std::vector<std::size_t>& offsets = home_offsets_[home_indices_.find(&bundle)];
    offsets.resize(components.size());
    for (std::size_t i = 0; i < components.size(); ++i) {
        const bool has_column = !types[components[i]].is_tag;
        offsets[i] = has_column ? archetype->columns()[archetype->first_column(components[i])].offset : no_offset;
    }
    return offsets.data();
}

[[gnu::noinline]] const Route& ArchetypeTable::add_route(std::uint32_t source, Edge edge, const Bundle& bundle,
                                                         TypeRegistry& types) {
    const BundleHome& home = home_of(bundle, types);
    Archetype& from = (*this)[source];
    std::vector<TypeId> components;
    if (edge == Edge::with) {
        std::ranges::set_union(from.components(), home.archetype->components(), std::back_inserter(components));
    } else {
        std::ranges::set_difference(from.components(), home.archetype->components(), std::back_inserter(components));
    }
    routes_.push_back(make_owned<Route>(from, find_or_add(std::move(components), types), home.components,
                                        from.has(types.find(type_info_of<IsResource>))));
    nodes_[source].routes[static_cast<std::size_t>(edge)].insert(&bundle, routes_.back().get());
    return *routes_.back();
}

void ArchetypeTable::drop_empty(EntityTable& entities) {
    ArchetypeTable kept(*directory_);
    for (Archetype* archetype : storage_order_) {
        if (archetype->size() != 0) {
            const std::span<const TypeId> components = archetype->components();
            kept.by_components_.emplace(std::vector(components.begin(), components.end()), kept.storage_order_.size());
            kept.add_holder(components);
            reserve_more(kept.storage_order_, 1);
            kept.append_to_order(*archetype);
        }
    }
    kept.nodes_.resize(kept.storage_order_.size());
    kept.archetypes_.resize(kept.storage_order_.size());
    entities.clear_directory();
    for (std::uint32_t index = 0; index < kept.nodes_.size(); ++index) {
        Archetype& archetype = *kept.storage_order_[index];
        kept.archetypes_[index] = std::move(archetypes_[archetype.index()]);
        kept.nodes_[index].in_storage_order = true;
        archetype.renumber(index);
        for (std::size_t row = 0; row < archetype.size(); ++row) {
            entities.move(archetype.entity(row), archetype.place_of(row));
        }
    }
    *this = std::move(kept);
}

} // namespace shoal::detail
