#pragma once

// Shortcuts for the usual immediate changes: those of one trivial component that nothing stamps, logs or listens to.
// Each leaves the world as the long way in structure.hpp would, or declines and does nothing. Errors go the long way.

#include <shoal/kernel/detail/component_io.hpp>
#include <shoal/kernel/detail/structure.hpp>

namespace shoal::detail {

/// Gives the entity raw cells for the bundle's one component, which is new to it.
[[nodiscard]] ComponentRef add_quietly(Storage& storage, Entity entity, const Bundle& bundle);
[[nodiscard]] bool remove_quietly(Storage& storage, Entity entity, const Bundle& bundle);
[[nodiscard]] bool despawn_quietly(Storage& storage, Entity entity);

/// Null unless the entity may gain or lose a value there in silence.
inline SparseSet* quiet_set(const Storage& storage, Entity entity, TypeId component) noexcept {
    return storage.is_frozen() || storage.entities.find(entity) == nullptr ||
                   (storage.listeners.any() && storage.listeners.watches(component))
               ? nullptr
               : storage.sparse_sets.find(component);
}

template <Value T>
[[nodiscard]] bool insert_quietly(Storage& storage, Entity entity, T& value) {
    if constexpr (!std::is_trivially_copyable_v<T>) {
        return false;
    } else if constexpr (Sparse<T>) {
        const TypeId component = storage.types.find(component_info<T>());
        SparseSet* set = quiet_set(storage, entity, component);
        if (set == nullptr || set->contains(entity)) {
            return false;
        }
        set->reserve_place(entity.index);
        set->values().reserve(1);
        construct({&set->values(), 0, set->append(entity, storage.clock.now())}, value);
        storage.note_structural_change();
        storage.note_write(component);
        return true;
    } else {
        const ComponentRef raw = add_quietly(storage, entity, BundleOf<T>::bundle);
        if (raw) {
            construct(raw, value);
        }
        return static_cast<bool>(raw);
    }
}

/// The long way. It takes copies, so that the shortcut's value can stay in registers.
template <Value... Components>
[[gnu::noinline]] void insert_values(Storage& storage, Entity entity, Components... values) {
    const std::array<void*, sizeof...(Components)> addresses{std::addressof(values)...};
    insert(storage, entity, BundleOf<Components...>::bundle, addresses);
}

template <Value T>
[[nodiscard]] bool remove_quietly(Storage& storage, Entity entity) {
    if constexpr (!std::is_trivially_copyable_v<T>) {
        return false;
    } else if constexpr (Sparse<T>) {
        const TypeId component = storage.types.find(component_info<T>());
        SparseSet* set = quiet_set(storage, entity, component);
        if (set == nullptr || set->values().has_stamps() || storage.removal_logs.find(component) != nullptr ||
            storage.resources.last_holder(component) == entity) {
            return false;
        }
        set->erase(entity, [&values = set->values()](std::uint32_t last, std::uint32_t gap) {
            T moved = load<T>({&values, 0, last});
            construct({&values, 0, gap}, moved);
            values.entity(gap) = values.entity(last);
        });
        storage.note_structural_change();
        return true;
    } else {
        return remove_quietly(storage, entity, BundleOf<T>::bundle);
    }
}

} // namespace shoal::detail
