#pragma once

// The immediate structural changes. Each does all that can fail before it changes anything.

#include <shoal/kernel/detail/storage.hpp>

#include <cstdint>
#include <span>

namespace shoal::detail {

/// Makes room for `count` entities of one bundle, whose components the caller constructs past the archetype's end.
inline const ArchetypeTable::BundleHome& reserve_spawns(Storage& storage, const Bundle& bundle, std::size_t count) {
    storage.begin_structural_change("spawn");
    const ArchetypeTable::BundleHome& home = storage.archetypes.home_of(bundle, storage.types);
    storage.entities.reserve(count);
    home.archetype->reserve(count);
    return home;
}

/// Makes an entity of the row constructed just past the end.
inline Entity commit_spawn(Storage& storage, Archetype& archetype) noexcept {
    const auto row = static_cast<std::uint32_t>(archetype.size());
    const Entity entity = storage.entities.create({archetype.index(), row});
    archetype.entity(row) = entity;
    storage.archetypes.append_rows(archetype, 1);
    return entity;
}

/// As `commit_spawn`, for many. `ids` is empty or receives the handles.
void commit_spawns(Storage& storage, Archetype& archetype, std::size_t count, std::span<Entity> ids) noexcept;
void check_id_count(std::size_t count, std::size_t ids);

/// Moves from `values`, one per type of the bundle.
void insert(Storage& storage, Entity entity, const Bundle& bundle, std::span<void* const> values);
void remove(Storage& storage, Entity entity, const Bundle& bundle);
void despawn(Storage& storage, Entity entity);

/// True if `entity` is the resource entity of one of `components`. Removing that component despawns it.
[[nodiscard]] bool holds_resource(const Storage& storage, Entity entity, std::span<const TypeId> components) noexcept;

/// Fills `keys` for the rows that start at `first`, which lie in one block.
using KeyReader = FunctionRef<void(ComponentRef first, std::span<std::uint64_t> keys)>;
void sort_rows(Storage& storage, const TypeInfo& type, KeyReader read_keys, const LoopRunner& runner);

void trim(Storage& storage);
[[nodiscard]] std::size_t count(const Storage& storage, const Bundle& required);
[[nodiscard]] std::uint64_t hash(const Storage& storage);
void validate(const Storage& storage);

} // namespace shoal::detail
