#pragma once

// Shortcuts for the usual immediate changes: those that need no new memory, and that nothing logs or listens to.
// Each leaves the world as the long way in structure.hpp would, or declines and does nothing. Errors go the long way.
// They find their addresses before they store, since some machines let no load overtake a store until it is known where
// that goes.

#include <shoal/kernel/detail/changes/structure.hpp>
#include <shoal/kernel/detail/storage/component_io.hpp>
#include <shoal/kernel/detail/support/isa.hpp>

namespace shoal::detail {

// These return the way that the row took to the end of its target, or null if they decline. The bundle has one
// component, and an added one's cells are raw.
[[nodiscard]] const MoveShortcut* add_quietly(Storage& storage, Entity entity, const Bundle& bundle);
[[nodiscard]] const MoveShortcut* remove_quietly(Storage& storage, Entity entity, const Bundle& bundle);

[[nodiscard]] bool despawn_quietly(Storage& storage, Entity entity);

/// Null if its spawns must go the long way.
[[nodiscard]] const SpawnShortcut* open_spawn_shortcut(Storage& storage, const Bundle& bundle);
/// Stamps and touches the archetype's last row, and fetches the memory of those to come.
void do_chores_of_spawn(const Storage& storage, const Archetype& archetype) noexcept;
/// Null if its changes must go the long way.
[[nodiscard]] const SparseShortcut* open_sparse_shortcut(Storage& storage, const Bundle& bundle, const TypeInfo& type);

template <Value T>
void construct_in_full_block(std::byte* block, const std::size_t& offset, std::size_t row, T& value) noexcept {
    if constexpr (!Tag<T>) {
        construct_cells(cells_in_full_block<T>(block + offset, row), value);
    }
}

/// Null if it declines, as it does for the first row of each block.
template <Value... Components>
[[nodiscard, gnu::always_inline]] inline Entity spawn_quietly(Storage& storage,
                                                              [[maybe_unused]] Components&... values) {
    constexpr const Bundle& bundle = BundleOf<Components...>::bundle;
    if constexpr (bundle.has_sparse) {
        return {};
    } else {
        if (storage.is_frozen()) [[unlikely]] {
            return {};
        }
        const SpawnShortcut* shortcut = storage.shortcuts.spawns.find({&bundle, storage.shortcuts.epoch});
        if (shortcut == nullptr) [[unlikely]] {
            shortcut = open_spawn_shortcut(storage, bundle);
            if (shortcut == nullptr) {
                return {};
            }
        }
        Archetype& archetype = *shortcut->archetype;
        const std::size_t row = archetype.size();
        if (row % block_rows == 0 || !storage.entities.has_room()) [[unlikely]] {
            return {};
        }
        {
            [[maybe_unused]] std::byte* const block = archetype.block(row / block_rows);
            [[maybe_unused]] const std::size_t* offset = shortcut->first_offsets;
            const Storage::Freeze freeze(storage, !bundle.is_trivial);
            (construct_in_full_block(block, *offset++, row, values), ...);
        }
        const Entity entity = storage.entities.create(archetype.place_of(row));
        archetype.entity(row) = entity;
        archetype.set_size(row + 1);
        storage.note_quiet_change();
        if (shortcut->always_has_chores || row % rows_per_fetch == 1) [[unlikely]] {
            do_chores_of_spawn(storage, archetype);
        }
        return entity;
    }
}

/// The set has full blocks.
template <Value T>
auto sparse_cells(const SparseSet& set, std::size_t row) noexcept {
    return cells_in_full_block<T>(set.values().block(row / block_rows), row);
}

/// Null unless an entity may gain a T in silence.
template <Value T>
const SparseShortcut* sparse_shortcut(Storage& storage) {
    constexpr const Bundle& bundle = BundleOf<T>::bundle;
    if (storage.is_frozen()) [[unlikely]] {
        return nullptr;
    }
    const SparseShortcut* shortcut = storage.shortcuts.sparse_sets.find({&bundle, storage.shortcuts.epoch});
    if (shortcut == nullptr) [[unlikely]] {
        return open_sparse_shortcut(storage, bundle, component_info<T>());
    }
    return shortcut;
}

template <Value T>
[[nodiscard]] bool insert_quietly(Storage& storage, Entity entity, T& value) {
    if constexpr (!std::is_trivially_copyable_v<T>) {
        return false;
    } else if constexpr (Sparse<T>) {
        const SparseShortcut* shortcut = sparse_shortcut<T>(storage);
        if (shortcut == nullptr || !storage.entities.is_alive(entity) || !shortcut->set->has_room_for(entity))
            [[unlikely]] {
            return false;
        }
        SparseSet& set = *shortcut->set;
        const auto cells = sparse_cells<T>(set, set.values().size());
        const std::size_t row = set.append(entity);
        construct_cells(cells, value);
        if (!shortcut->is_untracked) [[unlikely]] {
            set.values().mark_born(row, 1, storage.clock.now());
        }
        storage.note_quiet_change();
        return true;
    } else {
        const MoveShortcut* way = add_quietly(storage, entity, BundleOf<T>::bundle);
        if (way == nullptr) [[unlikely]] {
            return false;
        }
        construct({way->target, way->column, static_cast<std::uint32_t>(way->target->size() - 1)}, value);
        return true;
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
        const SparseShortcut* shortcut = sparse_shortcut<T>(storage);
        if (shortcut == nullptr || !shortcut->is_untracked) [[unlikely]] {
            return false;
        }
        SparseSet* set = shortcut->set;
        const bool had_value = set->erase(entity, [set](std::size_t last, std::size_t gap) {
            T moved = load_cells<T>(sparse_cells<T>(*set, last));
            construct_cells(sparse_cells<T>(*set, gap), moved);
        });
        storage.note_quiet_change();
        return had_value || storage.entities.is_alive(entity);
    } else {
        return remove_quietly(storage, entity, BundleOf<T>::bundle) != nullptr;
    }
}

} // namespace shoal::detail
