#include "detection.hpp"

#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

/// Every archetype, and every sparse set's.
std::vector<Archetype*> all_stores(Storage& storage) {
    std::vector<Archetype*> stores;
    stores.reserve(storage.archetypes.size());
    for (std::uint32_t index = 0; index < storage.archetypes.size(); ++index) {
        stores.push_back(&storage.archetypes[index]);
    }
    for (const TypeId component : storage.sparse_sets.types()) {
        stores.push_back(&storage.sparse_sets[component].values());
    }
    return stores;
}

/// Those of them that have the component.
std::vector<Archetype*> stores_of(Storage& storage, TypeId component) {
    if (SparseSet* set = storage.sparse_sets.find(component)) {
        return {&set->values()};
    }
    std::vector<Archetype*> stores;
    for (std::uint32_t index = 0; index < storage.archetypes.size(); ++index) {
        if (storage.archetypes[index].has(component)) {
            stores.push_back(&storage.archetypes[index]);
        }
    }
    return stores;
}

void for_each_stamp(const Archetype& store, const std::invocable<Stamp&> auto& visit) {
    for (std::uint32_t column = 0; column < store.columns().size(); ++column) {
        for (std::size_t row = 0; store.columns()[column].stamps != Detect::nothing && row < store.size(); ++row) {
            visit(*store.cell_as<Stamp>(column, row));
        }
    }
}

/// Takes all the memory before any row moves. True if the type had rows.
bool add_stamp_columns(Storage& storage, TypeId component, Detect kinds) {
    storage.begin_structural_change("turn change detection on");
    const Storage::Freeze freeze(storage);
    const ResourceTable::Moving moving(storage);
    const Detect old_kinds = storage.types.stamped(component);
    std::vector<std::pair<Archetype*, std::unique_ptr<Archetype>>> twins;
    storage.types.set_stamped(component, old_kinds | kinds);
    try {
        for (Archetype* store : stores_of(storage, component)) {
            const std::vector<TypeId> components(store->components().begin(), store->components().end());
            twins.emplace_back(store, std::make_unique<Archetype>(store->index(), components, storage.types));
            store->prepare_twin(*twins.back().second);
        }
    } catch (...) {
        storage.types.set_stamped(component, old_kinds);
        throw;
    }
    for (const auto& [store, twin] : twins) {
        store->adopt_layout(*twin, storage.clock.now());
        // A move constructor may have read the world meanwhile.
        storage.types[component].is_sparse ? storage.note_side_change() : storage.note_change_in(*store);
    }
    return std::ranges::any_of(twins, [](const auto& twin) { return twin.first->size() != 0; });
}

/// True if there were rows whose earlier changes are now missed.
bool enable_ticks(Storage& storage, const TypeInfo& type, Detect kinds) {
    Detect missing = Detect::nothing;
    for (const Detect kind : stamp_kinds) {
        if (includes(kinds, kind) && !includes(storage.types.stamped(storage.types.find(type)), kind)) {
            missing = missing | kind;
        }
    }
    if (missing == Detect::nothing) {
        return false;
    }
    storage.refuse_if_frozen("turn change detection on");
    return add_stamp_columns(storage, storage.add_type(type), missing);
}

} // namespace

void enable_detection(Storage& storage, const TypeInfo& type, Detect kinds) {
    if (includes(kinds, Detect::removed)) {
        add_removal_reader(storage, type, RemovalLog::world_reader());
    }
    enable_ticks(storage, type, kinds);
}

void enable_for_reader(Storage& storage, const TypeInfo& type, Detect kinds, std::string_view system) {
    if (!enable_ticks(storage, type, kinds) ||
        std::ranges::count(storage.warned_types, storage.types.find(type)) != 0) {
        return;
    }
    storage.warned_types.push_back(storage.types.find(type));
    const std::string reader = system.empty() ? "the body of `each`" : "system \"" + std::string(system) + '"';
    storage.warn(reader + " turned change detection on for " + name_of(type) +
                 ", so the earlier changes of its rows were missed and they all count as new: call "
                 "enable_change_detection<" +
                 name_of(type) + ">() before the first is spawned");
}

void require_detection(const Storage& storage, const TypeInfo& type, Detect kinds) {
    for (const Detect kind : stamp_kinds) {
        if (includes(kinds, kind) && !includes(storage.types.stamped(storage.types.find(type)), kind)) {
            throw_not_detected(type, kind);
        }
    }
}

void throw_not_detected(const TypeInfo& type, Detect kind) {
    const char* other = kind == Detect::changed ? "changed" : "removed";
    const std::string name = kind == Detect::added ? "added" : other;
    throw Error("this world doesn't detect when " + name_of(type) + " is " + name +
                ": first call enable_change_detection for it, with Detect::" + name);
}

void renumber_stamps(Storage& storage, std::uint64_t skipped) {
    const std::vector<Archetype*> stores = all_stores(storage);
    std::vector<Stamp> in_use{Stamp{}};
    for (const Archetype* store : stores) {
        for_each_stamp(*store, [&](Stamp stamp) {
            if (stamp != in_use.back()) {
                in_use.push_back(stamp);
            }
        });
    }
    std::ranges::sort(in_use);
    in_use.erase(std::ranges::unique(in_use).begin(), in_use.end());
    storage.clock.renumber(in_use, skipped);
    storage.entities.directory().forget_stamps();
    for (const Archetype* store : stores) {
        for_each_stamp(*store, [&](Stamp& stamp) {
            stamp = Stamp{static_cast<std::uint32_t>(std::ranges::lower_bound(in_use, stamp) - in_use.begin())};
        });
        store->summarise();
        store->touch_rows(0, store->size());
    }
}

ChangeTick advance_tick(Storage& storage, std::uint64_t count) {
    storage.refuse_if_frozen("advance the world's clock");
    if (count == 0) {
        throw Error("the world's clock can't advance by 0 ticks: pass at least 1");
    }
    if (storage.clock.has_stamps_for(count)) {
        return storage.clock.take(count);
    }
    const ChangeTick tick = storage.clock.now_tick();
    renumber_stamps(storage, count);
    return tick;
}

ChangeTick advance_callers_tick(Storage& storage, std::uint64_t count) {
    const ChangeTick tick = advance_tick(storage, count);
    Match off;
    storage.absences.note(storage, off, std::exchange(storage.callers_tick, tick), true);
    return tick;
}

void refuse_future_tick(const Storage& storage, ChangeTick since) {
    if (since > storage.clock.now_tick()) {
        throw Error("this tick is later than the world's clock, so it comes from another world or from before a copy "
                    "was restored: use one from this world's `advance_tick`, or ChangeTick{}");
    }
}

ChangeTicks checked_ticks(const Storage& storage, Entity entity, const TypeInfo& type, ChangeTick since) {
    refuse_future_tick(storage, since);
    const TypeId component = storage.types.find(type);
    return ticks_of(storage, storage.require(entity, component, type), component, since);
}

RemovalLog& add_removal_reader(Storage& storage, const TypeInfo& type, const SystemKey& reader) {
    storage.refuse_if_frozen("start a log of removals");
    RemovalLog& log = storage.removal_log(storage.types.add(type));
    if (!log.has_reader(reader)) {
        log.add_reader(reader, advance_tick(storage, 1));
    }
    return log;
}

std::vector<Entity> take_removals(Storage& storage, const TypeInfo& type) {
    RemovalLog* log = storage.removal_logs.find(storage.types.find(type));
    if (log == nullptr || !log->has_reader(RemovalLog::world_reader())) {
        throw_not_detected(type, Detect::removed);
    }
    storage.refuse_if_frozen("take removals");
    if (const std::uint64_t missed = log->missed(RemovalLog::world_reader()); missed != 0) {
        log->resume(RemovalLog::world_reader(), advance_tick(storage, 1));
        throw_missed_backlog(RemovalLog::world_reader(), missed, "removals of " + name_of(type));
    }
    std::vector<Entity> entities = log->unread(RemovalLog::world_reader());
    log->mark_read(RemovalLog::world_reader(), advance_tick(storage, 1));
    return entities;
}

} // namespace shoal::detail
