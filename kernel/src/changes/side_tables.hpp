#pragma once

// What a dying entity leaves behind outside its row: sparse values, links, observers and entries in removal logs.

#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

inline void reserve_removals(Storage& storage, std::size_t deaths) {
    for (const TypeId component : storage.removal_logs.types()) {
        storage.removal_logs[component].reserve(storage, deaths);
    }
}

/// True only if `leave_side_tables` would do nothing.
inline bool leaves_nothing_behind(const Storage& storage, Entity entity) noexcept {
    const auto is_held = [&](TypeId component) { return static_cast<bool>(storage.find(entity, component)); };
    const auto is_linked = [&](TypeId relation) {
        return storage.relations[relation].list_of(entity, as_source).size != 0 ||
               storage.relations[relation].list_of(entity, as_target).size != 0;
    };
    return !storage.listeners.any() && std::ranges::none_of(storage.removal_logs.types(), is_held) &&
           std::ranges::none_of(storage.sparse_sets.types(), is_held) &&
           std::ranges::none_of(storage.relations.types(), is_linked);
}

/// Comes after `reserve_removals`, while the entity is still alive.
inline void leave_side_tables(Storage& storage, Entity entity) noexcept {
    for (const TypeId component : storage.removal_logs.types()) {
        if (storage.find(entity, component)) {
            storage.removal_logs[component].add(entity, storage.clock.now_tick());
        }
    }
    for (const TypeId component : storage.sparse_sets.types()) {
        storage.sparse_sets[component].erase(entity);
    }
    for (const TypeId relation : storage.relations.types()) {
        LinkTable& table = storage.relations[relation];
        for (LinkId link = storage.types.is_watched(relation) ? table.list_of(entity, as_target).first : not_found;
             link != not_found; link = table.next(link, as_target)) {
            storage.note_link_edit(relation, storage.entities.find(table.entity(link, as_source)));
        }
        table.unlink_all(entity);
    }
    if (storage.listeners.any()) {
        storage.listeners.forget(entity);
    }
}

} // namespace shoal::detail
