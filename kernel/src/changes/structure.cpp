#include "events/event_log.hpp"
#include "migration.hpp"
#include "side_tables.hpp"

#include <shoal/kernel/detail/changes/command_buffer.hpp>
#include <shoal/kernel/detail/changes/quiet_changes.hpp>
#include <shoal/kernel/detail/changes/structure.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

bool death_kills_others(const Storage& storage, Entity entity) noexcept {
    return std::ranges::any_of(storage.relations.types(), [&](TypeId relation) {
        const LinkTable& table = storage.relations[relation];
        return table.rules().on_target_death == OnTargetDeath::despawn_source &&
               table.list_of(entity, as_target).size != 0;
    });
}

/// Lists the events of inserting or removing these components, and plans to keep the values that they displace.
void plan_events(const Storage& storage, EventLog& events, Entity entity, std::span<const TypeId> components,
                 bool is_insert) {
    for (const TypeId component : components) {
        if (!storage.listeners.watches(component)) {
            continue;
        }
        const ComponentRef ref = storage.find(entity, component);
        const void* old = ref ? events.plan_rescue(ref, component, storage.types[component]) : nullptr;
        if (is_insert) {
            events.add({ref ? EventKind::replace : EventKind::add, component, entity, {}, nullptr, old});
        } else if (ref) {
            events.add({EventKind::remove, component, entity, {}, old, nullptr});
        }
    }
}

/// Runs `change`, which takes one entity along an edge and must not fail, and then tells the listeners.
void change_and_announce(Storage& storage, Entity entity, const Route& route, bool is_insert,
                         const std::invocable auto& change) {
    const auto is_heard = [&storage](TypeId component) { return storage.listeners.watches(component); };
    if (!storage.listeners.any() || std::ranges::none_of(route.components(), is_heard)) {
        change();
        return;
    }
    Dispatcher dispatcher(storage);
    {
        EventLog events;
        plan_events(storage, events, entity, route.components(), is_insert);
        events.rescue_values();
        change();
        events.fire(dispatcher);
    }
    dispatcher.settle();
}

/// Takes the memory that a move along the edge needs. The target's rows may move.
void reserve_move(Storage& storage, const Route& route) {
    if (&route.source() != &route.target()) {
        const ResourceTable::Moving moving(storage, storage.holds_resources(route.target()));
        storage.note_structural_change();
        route.target().reserve(1);
        static_cast<void>(route.hops());
    }
}

void bury(Storage& storage, Entity entity, Location location) noexcept {
    Archetype& archetype = storage.archetypes[location.archetype];
    leave_side_tables(storage, entity);
    storage.entities.destroy(entity);
    archetype.destroy_row(location.row);
    close_gap(storage, archetype, location.row);
}

/// True if any of the components is new to the entity.
bool reserve_sparse_values(Storage& storage, Entity entity, std::span<const TypeId> components) {
    bool gains = false;
    for (const TypeId component : components) {
        if (storage.types[component].is_sparse && !storage.sparse_set(component).contains(entity)) {
            storage.sparse_sets[component].reserve_place(entity.index);
            storage.sparse_sets[component].values().reserve(1);
            gains = true;
        }
    }
    return gains;
}

} // namespace

bool watches_any_type(Storage& storage, const Bundle& bundle) {
    return std::ranges::any_of(storage.archetypes.home_of(bundle, storage.types).components,
                               [&](TypeId component) { return storage.listeners.watches(component); });
}

Location locate(const Storage& storage, Entity entity, const char* attempt, const TypeInfo* type) {
    const Location location = storage.entities.find(entity);
    if (!location) [[unlikely]] {
        throw_dead(entity, type == nullptr ? attempt : attempt + (' ' + name_of(*type)) + " on");
    }
    return location;
}

void insert(Storage& storage, Entity entity, const Bundle& bundle, std::span<void* const> values) {
    storage.refuse_if_frozen("insert");
    const Location from = locate(storage, entity, "insert", bundle.types.front());
    const Archetype& source = storage.archetypes[from.archetype];
    const Route& route = storage.archetypes.follow(from.archetype, ArchetypeTable::Edge::with, bundle, storage.types);
    const Archetype& target = route.target();
    const std::span<const TypeId> components = route.components();

    const Storage::SoleFreeze freeze(storage);
    reserve_move(storage, route);
    if (bundle.has_sparse && reserve_sparse_values(storage, entity, components)) {
        storage.note_structural_change();
    }
    change_and_announce(storage, entity, route, true, [&] {
        const ResourceTable::Moving moving(storage, &source != &target && storage.holds_resources(source));
        const std::uint32_t row = migrate(storage, entity, from.row, route);
        for (std::size_t i = 0; i < components.size(); ++i) {
            const TypeId component = components[i];
            if (bundle.types[i]->is_sparse) {
                storage.sparse_sets[component].put(entity, *bundle.types[i], values[i], storage.clock.now(), false);
            } else {
                target.write(component, *bundle.types[i], row, values[i], source.has(component));
                target.mark(component, row, storage.clock.now(), !source.has(component));
                target.touch(row / block_rows);
            }
            storage.note_write(component);
        }
    });
}

void remove(Storage& storage, Entity entity, const Bundle& bundle) {
    storage.begin_structural_change("remove");
    const Location from = locate(storage, entity, "remove", bundle.types.front());
    const Archetype& source = storage.archetypes[from.archetype];
    if (storage.holds_resources(source)) {
        apply_command(storage, {CommandKind::remove, entity, {}, &bundle, nullptr});
        return;
    }
    const Route& route =
        storage.archetypes.follow(from.archetype, ArchetypeTable::Edge::without, bundle, storage.types);
    reserve_removals(storage, 1);

    const Storage::SoleFreeze freeze(storage);
    reserve_move(storage, route);
    change_and_announce(storage, entity, route, false, [&] {
        migrate(storage, entity, from.row, route);
        for (const TypeId component : route.components()) {
            RemovalLog* log = storage.removal_logs.find(component);
            if (log != nullptr && (source.has(component) || storage.find_sparse(entity, component))) {
                log->add(entity, storage.clock.now_tick());
            }
            if (SparseSet* set = storage.sparse_sets.find(component)) {
                set->erase(entity);
            }
        }
    });
}

void despawn(Storage& storage, Entity entity) {
    storage.refuse_if_frozen("despawn");
    const Location location = locate(storage, entity, "despawn");
    if (storage.holds_resources(storage.archetypes[location.archetype]) || death_kills_others(storage, entity)) {
        apply_command(storage, {CommandKind::despawn, entity, {}, nullptr, nullptr});
        return;
    }
    reserve_removals(storage, 1);
    storage.entities.reserve_deaths(1);
    const Storage::SoleFreeze freeze(storage);
    Dispatcher dispatcher(storage);
    dispatcher.fire_death(entity);
    storage.note_quiet_change(); // No memory moves.
    bury(storage, entity, location);
    dispatcher.settle();
}

void clear(Storage& storage) {
    storage.refuse_if_frozen("clear the world");
    apply_command(storage, {CommandKind::clear, {}, {}, nullptr, nullptr});
}

void insert_resource(Storage& storage, const Bundle& bundle, void* value) {
    storage.refuse_if_frozen("insert a resource");
    if (const Entity holder = storage.resource_entity(storage.types.find(*bundle.types.front()))) {
        insert(storage, holder, bundle, {&value, 1});
    } else {
        apply_command(storage, {CommandKind::insert_resource, {}, {}, &bundle, nullptr}, {&value, 1});
    }
}

void remove_resource(Storage& storage, const TypeInfo& type) {
    if (const Entity holder = storage.resource_entity(storage.types.find(type))) {
        despawn(storage, holder);
    }
}

void emit(Storage& storage, Entity entity, const Bundle& bundle, void* event) {
    storage.refuse_if_frozen("emit an event");
    if (entity) {
        locate(storage, entity, "emit", bundle.types.front());
    }
    if (const TypeId type = storage.types.find(*bundle.types.front()); storage.listeners.watches(type)) {
        const Storage::SoleFreeze freeze(storage);
        Dispatcher dispatcher(storage);
        dispatcher.notify({EventKind::emit, type, entity, {}, event, nullptr});
        dispatcher.settle();
    }
}

bool holds_resource(const Storage& storage, Entity entity, std::span<const TypeId> components) noexcept {
    return std::ranges::any_of(components,
                               [&](TypeId component) { return storage.resource_entity(component) == entity; });
}

void trim(Storage& storage) {
    storage.begin_structural_change("trim");
    const Storage::Freeze freeze(storage);
    const MemoryRelease release;
    const ResourceTable::Moving moving(storage);
    for (Archetype* archetype : storage.archetypes.in_storage_order()) {
        archetype->shrink_to_fit();
    }
    ++storage.trims;
    storage.archetypes.drop_empty(storage.entities);
    storage.cell_tables.clear();
    for (const TypeId component : storage.sparse_sets.types()) {
        storage.sparse_sets[component].trim();
    }
    for (const TypeId relation : storage.relations.types()) {
        storage.relations[relation].trim();
    }
    storage.entities.trim();
}

} // namespace shoal::detail
