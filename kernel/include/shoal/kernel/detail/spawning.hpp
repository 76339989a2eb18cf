#pragma once

// Spawning constructs values in place, past the ends of their archetype and sparse sets, and then makes entities of
// those rows.

#include <shoal/kernel/detail/component_io.hpp>
#include <shoal/kernel/detail/structure.hpp>

#include <tuple>

namespace shoal::detail {

using BundleHome = ArchetypeTable::BundleHome;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;

template <class Make>
concept BundleMaker = std::invocable<Make&, std::size_t> && is_tuple<std::invoke_result_t<Make&, std::size_t>>;

void check_id_count(std::size_t count, std::size_t ids);
void reserve_sparse_spawns(Storage& storage, const BundleHome& home, std::size_t count);
/// `ids` is empty or receives the handles.
void commit_spawns(Storage& storage, const BundleHome& home, std::size_t count, std::span<Entity> ids) noexcept;
void abandon_spawns(Storage& storage, const BundleHome& home, std::size_t count) noexcept;

inline const BundleHome& reserve_spawns(Storage& storage, const Bundle& bundle, std::size_t count) {
    storage.begin_structural_change("spawn");
    const BundleHome& home = storage.archetypes.home_of(bundle, storage.types);
    storage.entities.reserve(count);
    home.archetype->reserve(count);
    if (bundle.has_sparse) {
        reserve_sparse_spawns(storage, home, count);
    }
    return home;
}

/// Fills the `nth` row past the end.
template <Value... Components>
void construct_spawn([[maybe_unused]] const Storage& storage, const BundleHome& home, [[maybe_unused]] std::size_t nth,
                     Components&... values) noexcept {
    [[maybe_unused]] const auto place = [&](const Archetype& store, TypeId component) -> ComponentRef {
        return {&store, store.first_column(component), static_cast<std::uint32_t>(store.size() + nth)};
    };
    [[maybe_unused]] const TypeId* id = home.components.data();
    ((construct(place(Sparse<Components> ? storage.sparse_sets[*id].values() : *home.archetype, *id), values), ++id),
     ...);
}

template <Value... Components>
Entity spawn(Storage& storage, Components&... values) {
    constexpr const Bundle& bundle = BundleOf<Components...>::bundle;
    (refuse_placeholder_fields(values), ...);
    const BundleHome& home = reserve_spawns(storage, bundle, 1);
    {
        const Storage::Freeze freeze(storage, !bundle.is_trivial);
        construct_spawn(storage, home, 0, values...);
    }
    Entity entity;
    if (bundle.has_sparse || home.archetype->has_stamps()) {
        commit_spawns(storage, home, 1, {&entity, 1});
    } else {
        const auto row = static_cast<std::uint32_t>(home.archetype->size());
        entity = home.archetype->entity(row) = storage.entities.create({home.archetype->index(), row});
        storage.archetypes.append_rows(*home.archetype, 1);
    }
    if (is_watched(storage, bundle)) {
        announce_spawns(storage, bundle, 1);
    }
    return entity;
}

template <BundleMaker Make, Value... Components>
void spawn_many(Storage& storage, std::size_t count, Make& make, std::span<Entity> ids,
                std::type_identity<std::tuple<Components...>> /*tuple*/) {
    constexpr const Bundle& bundle = BundleOf<Components...>::bundle;
    const BundleHome& home = reserve_spawns(storage, bundle, count);
    {
        const Storage::Freeze freeze(storage);
        std::size_t made = 0;
        const auto place = [&](Components&&... values) {
            (refuse_placeholder_fields(values), ...);
            construct_spawn(storage, home, made, values...);
        };
        try {
            for (; made < count; ++made) {
                std::apply(place, make(made));
            }
        } catch (...) {
            abandon_spawns(storage, home, made);
            throw;
        }
    }
    commit_spawns(storage, home, count, ids);
    if (is_watched(storage, bundle)) {
        announce_spawns(storage, bundle, count);
    }
}

} // namespace shoal::detail
