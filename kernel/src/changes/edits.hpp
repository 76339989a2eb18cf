#pragma once

// What the direct path and the batch pipeline both do to one entity, beyond the cells of its row.

#include "storage/rows.hpp"
#include "storage/storage.hpp"

#include <algorithm>

namespace shoal::detail {

/// Says that the entity is now in this row.
inline void settle_in(EntityAllocator& entities, Entity entity, const Archetype& archetype, std::size_t row) noexcept {
    const Place place = archetype.place_of(row);
    archetype.entity(row) = entity;
    entities.move(entity, place);
}

/// Adds or replaces the entity's sparse value, for which there must be room. With `is_new`, even a replacement counts
/// as added.
[[gnu::always_inline]] inline void put_sparse(Storage& storage, const BundlePart& part, Entity entity,
                                              std::byte* values, bool is_new = false) noexcept {
    SparseSet& set = *part.set;
    std::size_t row = set.row_of(entity);
    const bool replaces = row != not_found;
    if (!replaces) [[likely]] {
        row = set.append(entity);
        storage.entities.add_extra(entity.index, sparse_values);
    }
    store_value({set.values(), row}, set.values().columns().data(), *part.type, values + part.offset, replaces);
    if (set.values().has_stamps()) [[unlikely]] {
        set.values().mark(part.component, row, storage.clock.now(), is_new || !replaces);
    }
}

/// Gives a new entity the value that was built just past the set's end.
inline void append_sparse(Storage& storage, SparseSet& set, Entity entity) noexcept {
    set.values().mark_born(set.append(entity), 1, storage.clock.now());
    storage.entities.add_extra(entity.index, sparse_values);
}

/// Does nothing if the entity has no value in the set.
[[gnu::always_inline]] inline void erase_sparse(SparseSet& set, Entity entity) noexcept {
    const std::size_t row = set.row_of(entity);
    if (row == not_found) {
        return;
    }
    Archetype& values = set.values();
    if (!values.is_trivial()) [[unlikely]] {
        destroy_cells({values, row});
    }
    const std::size_t last = values.size() - 1;
    set.erase(entity);
    if (row != last) {
        move_trivial_cells({values, last}, {values, row});
        if (!values.is_trivial()) [[unlikely]] {
            move_managed_cells({values, last}, {values, row});
        }
    }
}

/// Whether the entity holds the resource of one of the bundle's types. Removing that type despawns it.
inline bool holds_resource(const Storage& storage, Entity entity, const BundleInfo& bundle) noexcept {
    return std::ranges::any_of(
        bundle.parts, [&](const BundlePart& part) { return storage.resources.last_holder(part.component) == entity; });
}

} // namespace shoal::detail
