#pragma once

// The immediate structural changes. Each does all that can fail before it changes anything. Listeners are called in
// place, and only what they queue becomes a batch. So does a change that kills other entities, or makes a resource.

#include <shoal/kernel/detail/storage/storage.hpp>

#include <cstdint>
#include <span>

namespace shoal::detail {

[[nodiscard]] bool watches_any_type(Storage& storage, const Bundle& bundle);
/// Whether a hook or an observer listens to any of the bundle's types.
inline bool is_watched(Storage& storage, const Bundle& bundle) {
    return storage.listeners.any() && watches_any_type(storage, bundle);
}

/// Fires the add events of the last `count` rows of the bundle's archetype.
void announce_spawns(Storage& storage, const Bundle& bundle, std::size_t count);

/// Moves from `values`, one per type of the bundle.
void insert(Storage& storage, Entity entity, const Bundle& bundle, std::span<void* const> values);
void remove(Storage& storage, Entity entity, const Bundle& bundle);
void despawn(Storage& storage, Entity entity);
void clear(Storage& storage);

// Each of these bundles has one type.
void insert_resource(Storage& storage, const Bundle& bundle, void* value);
void remove_resource(Storage& storage, const TypeInfo& type);
void emit(Storage& storage, Entity entity, const Bundle& bundle, void* event);

/// Throws if the entity is dead, saying that one can't `attempt` the `type` on it.
Location locate(const Storage& storage, Entity entity, const char* attempt, const TypeInfo* type = nullptr);

/// True if `entity` is the resource entity of one of `components`. Removing that component despawns it.
[[nodiscard]] bool holds_resource(const Storage& storage, Entity entity, std::span<const TypeId> components) noexcept;

/// Fills `keys` for the rows that start at `first`, which lie in one block.
using KeyReader = FunctionRef<void(ComponentRef first, std::span<std::uint64_t> keys)>;
void sort_rows(Storage& storage, const TypeInfo& type, KeyReader read_keys, const LoopRunner& runner);

void trim(Storage& storage);
[[nodiscard]] std::size_t count(const Storage& storage, std::span<const TypeInfo* const> required);
[[nodiscard]] std::uint64_t hash(const Storage& storage);
void validate(const Storage& storage);

} // namespace shoal::detail
