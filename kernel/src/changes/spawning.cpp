#include "storage/cells.hpp"

#include <shoal/kernel/detail/changes/spawning.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

void check_id_count(std::size_t count, std::size_t ids) {
    if (ids != count) {
        throw Error("spawn_many was asked for " + std::to_string(count) + " entities but given room for " +
                    std::to_string(ids) + " handles: make the two equal");
    }
}

const BundleHome& reserve_spawns(Storage& storage, const Bundle& bundle, std::size_t count) {
    storage.begin_structural_change("spawn");
    const BundleHome& home = storage.archetypes.home_of(bundle, storage.types);
    storage.entities.reserve(count);
    home.archetype->reserve(count);
    for (const TypeId component : home.components) {
        if (bundle.has_sparse && storage.types[component].is_sparse) {
            SparseSet& set = storage.sparse_set(component);
            set.values().reserve(count);
            storage.entities.for_each_next_index(count, [&](std::uint32_t index) { set.reserve_place(index); });
        }
    }
    return home;
}

Entity spawn(Storage& storage, const Bundle& bundle, std::span<void* const> values) {
    const BundleHome& home = reserve_spawns(storage, bundle, 1);
    {
        const Storage::Freeze freeze(storage, !bundle.is_trivial);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const TypeId component = home.components[i];
            const Archetype& store =
                bundle.types[i]->is_sparse ? storage.sparse_sets[component].values() : *home.archetype;
            store.write(component, *bundle.types[i], store.size(), values[i], false);
        }
    }
    Entity entity;
    commit_spawns(storage, home, 1, {&entity, 1});
    if (is_watched(storage, bundle)) {
        announce_spawns(storage, bundle, 1);
    }
    return entity;
}

void fetch_next_spawns(const BundleHome& home, std::size_t nth, std::size_t count) noexcept {
    const Archetype& archetype = *home.archetype;
    if (nth + block_rows + spawn_stretch <= count) {
        const std::size_t row = (archetype.size() + nth + block_rows) / spawn_stretch * spawn_stretch;
        for (const Column& column : archetype.columns()) {
            if (column.size <= cache_line) { // A block of wider cells would leave the cache before its turn.
                fetch_all_for_store({archetype.cell(column, row), column.size * spawn_stretch});
            }
        }
    }
}

void commit_spawns(Storage& storage, const BundleHome& home, std::size_t count, std::span<Entity> ids) noexcept {
    Archetype& archetype = *home.archetype;
    const std::size_t first = archetype.size();
    const EntityTable::Intake intake(storage.entities, count);
    for (std::size_t nth = 0; nth < count;) {
        const std::span<Entity> handles(&archetype.entity(first + nth),
                                        std::min(count - nth, spawn_stretch - ((first + nth) % spawn_stretch)));
        if (const std::size_t ahead = nth + block_rows; ahead + handles.size() <= count) {
            fetch_all_for_store(std::as_bytes(std::span(&archetype.entity(first + ahead), handles.size())));
            fetch_all_for_store(intake.new_slots(ahead, handles.size()));
            fetch_all_for_store(std::as_bytes(ids.empty() ? ids : ids.subspan(ahead, handles.size())));
        }
        auto place = static_cast<std::uint32_t>(archetype.place_of(first + nth));
        for (Entity& handle : handles) {
            handle = intake.create(nth++, Place{place++});
        }
        if (!ids.empty()) {
            std::ranges::copy(handles, &ids[nth - handles.size()]);
        }
    }
    archetype.mark_born(first, count, storage.clock.now());
    storage.archetypes.append_rows(archetype, count);
    for (const TypeId component : home.components) {
        SparseSet* set = storage.sparse_sets.find(component);
        for (std::size_t row = first; set != nullptr && row < first + count; ++row) {
            set->values().mark_born(set->append(archetype.entity(row)), 1, storage.clock.now());
        }
    }
}

void abandon_spawns(Storage& storage, const BundleHome& home, std::size_t count) noexcept {
    const auto destroy_past_end = [count](const Archetype& store) {
        for (std::size_t nth = 0; nth < count; ++nth) {
            store.destroy_row(store.size() + nth);
        }
    };
    destroy_past_end(*home.archetype);
    for (const TypeId component : home.components) {
        if (const SparseSet* set = storage.sparse_sets.find(component)) {
            destroy_past_end(set->values());
        }
    }
}

} // namespace shoal::detail
