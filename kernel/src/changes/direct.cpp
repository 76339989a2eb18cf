// The direct path, which changes one entity at once. Each call finds an archetype edge, and copies the trivial cells
// along it. If the edge is plain, that is all. Otherwise the same copies are wrapped in the rest of the work: making
// room, managed and sparse values, stamps and events. All that can fail comes before anything changes. Listeners are
// called in place, and only what they queue becomes a batch.

#include "change_scope.hpp"
#include "edge_move.hpp"
#include "edits.hpp"
#include "tiles/shared_rows.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/detail/support/isa.hpp>

namespace shoal::detail {
namespace {

/// Whether the edge is plain, and its target has room. An empty target may not be in storage order yet.
bool is_ready(const ArchetypeEdge& edge, std::uint64_t layout_version) noexcept {
    return usually(edge.plain_for == layout_version) && usually(edge.target->size() - 1 < edge.target->capacity() - 1);
}

Entity copy_for_spawn(Storage& storage, const ArchetypeEdge& edge, const std::byte* values) noexcept {
    const std::size_t row = edge.target->size();
    const RowAddress arrival(*edge.target, row);
    edge.target->set_size(row + 1);
    storage.note_change_in(*edge.target);
    const Entity entity = storage.entities.create(arrival.place);
    arrival.handle = entity;
    write_values(edge, arrival.cells, values);
    if (row % rows_per_prefetch == 0) [[unlikely]] {
        prefetch_rows(*edge.target, row + prefetch_lead);
    }
    return entity;
}

template <Edit Kind>
void copy_for_edit(Storage& storage, const ArchetypeEdge& edge, Entity entity, std::size_t row,
                   const std::byte* values) noexcept {
    Archetype& source = *edge.source;
    storage.note_move(source, *edge.target);
    const std::size_t new_row = edge.target->size();
    const std::size_t last = source.size() - 1;
    const RowAddress arrival(*edge.target, new_row);
    const RowAddress gap(source, row);
    const RowInBlock filler(source, last);
    const Entity filling = source.entity(last);
    edge.target->set_size(new_row + 1);
    source.set_size(last);
    gap.give_to(filling, storage.entities); // If the row is the last, that is the entity itself.
    arrival.give_to(entity, storage.entities);
    copy_kept_cells(edge, gap.cells, arrival.cells);
    if constexpr (Kind == Edit::insert) {
        write_values(edge, arrival.cells, values);
    }
    if (row != last) {
        fill_gap(edge, filler, gap.cells);
    }
    if (arrival.cells.index % rows_per_prefetch == 0) [[unlikely]] {
        prefetch_rows(*edge.target, edge.target->size() + prefetch_lead);
        prefetch_rows(*edge.source, last - prefetch_lead);
        prefetch_rows(*edge.source, row + prefetch_lead);
    }
}

void copy_for_despawn(Storage& storage, const ArchetypeEdge& edge, Entity entity, std::size_t row) noexcept {
    Archetype& source = *edge.source;
    const std::size_t last = source.size() - 1;
    const RowAddress gap(source, row);
    const RowInBlock filler(source, last);
    gap.give_to(source.entity(last), storage.entities);
    source.set_size(last);
    storage.note_change_in(source);
    storage.entities.destroy(entity);
    fill_gap<true>(edge, filler, gap.cells);
}

/// What `fill_gap` has left to do for the row that filled a gap.
void finish_filling(const Archetype& source, std::size_t gap) noexcept {
    if (gap == source.size()) {
        return;
    }
    if (!source.is_trivial()) {
        move_managed_cells({source, source.size()}, {source, gap});
    }
    if (source.has_stamps()) {
        raise_summaries(source, {source, gap});
    }
    source.touch(gap / block_rows);
}

/// What `write_values` has left to do for one part of a bundle.
void finish_part(Storage& storage, const ArchetypeEdge& edge, const BundlePart& part, Entity entity, std::size_t row,
                 std::byte* values) noexcept {
    const bool replaces = edge.source != nullptr && edge.source->has(part.component);
    if (part.set != nullptr) {
        put_sparse(storage, part, entity, values);
    } else if (!part.type->is_trivial) {
        const Row cells(*edge.target, row);
        store_value(cells, cells.columns_of(part.component), *part.type, values + part.offset, replaces);
    }
    edge.target->mark(part.component, row, storage.clock.now(), !replaces);
    storage.note_write(part.component);
}

[[gnu::noinline]] SHOAL_DETAIL_FLATTEN Entity spawn_in_full(Storage& storage, const Bundle& bundle, std::byte* values) {
    if (storage.staging != nullptr) [[unlikely]] {
        share_old_rows(storage);
    }
    const BundleInfo& info = reserve_spawns(storage, bundle, 1);
    ArchetypeEdge& edge = storage.edges.find_or_add(no_archetype, Edit::insert, &bundle, storage);
    edge.plan(storage);
    const std::size_t row = edge.target->size();
    storage.archetypes.expect_rows(*edge.target, 1);
    const Entity entity = copy_for_spawn(storage, edge, values);
    if (info.has_managed || info.has_sparse || edge.target->has_stamps()) {
        const Storage::SoleFreeze freeze(storage);
        for (const BundlePart& part : info.parts) {
            finish_part(storage, edge, part, entity, row, values);
        }
    }
    if (info.is_tracked) {
        announce_spawns(storage, info, 1);
    }
    return entity;
}

/// Takes the memory for an edit, and lists its events.
template <Edit Kind>
void prepare_edit(Storage& storage, ArchetypeEdge& edge, Entity entity, EventLog& events) {
    if (edge.source != edge.target) {
        storage.note_change_in(*edge.target); // Even making room may move rows.
        edge.target->reserve(1);
    }
    edge.plan(storage);
    for (const BundlePart& part : edge.bundle->parts) {
        if (part.set != nullptr && part.set->contains(entity) == (Kind == Edit::remove)) {
            storage.note_side_change();
            Kind == Edit::insert ? part.set->reserve(entity.index, 1) : void();
            if (edge.bundle->parts.size() == 1 && !edge.bundle->is_tracked) {
                storage.edges.note_untracked_set(*edge.key.bundle, *part.set);
            }
        }
        if (edge.bundle->is_tracked || edge.bundle->has_managed) {
            events.add_edit(0, Kind, entity, part, {.in_row = storage.find(entity, part.component)});
        }
    }
}

template <Edit Kind>
void carry_out_edit(Storage& storage, const ArchetypeEdge& edge, Entity entity, std::size_t row,
                    std::byte* values) noexcept {
    Archetype& target = *edge.target;
    const std::size_t new_row = edge.source != &target ? target.size() : row;
    if (edge.source != &target) {
        storage.archetypes.expect_rows(target, 1);
        copy_for_edit<Kind>(storage, edge, entity, row, values);
        if (!edge.source->is_trivial()) {
            move_managed_cells({*edge.source, row}, {target, new_row});
        }
        if (target.has_stamps()) {
            raise_summaries(*edge.source, {target, new_row});
        }
        finish_filling(*edge.source, row);
    } else if (Kind == Edit::insert) {
        write_values(edge, {target, row}, values);
        target.touch(row / block_rows);
    }
    for (const BundlePart& part : edge.bundle->parts) {
        if constexpr (Kind == Edit::insert) {
            finish_part(storage, edge, part, entity, new_row, values);
        } else if (part.set != nullptr) {
            erase_sparse(*part.set, entity);
        }
    }
}

template <Edit Kind>
[[gnu::noinline]] SHOAL_DETAIL_FLATTEN void edit_in_full(Storage& storage, Entity entity, const Bundle& bundle,
                                                         std::byte* values) {
    const char* const operation = Kind == Edit::insert ? "insert" : "remove";
    storage.refuse_if_frozen(operation);
    if (storage.staging != nullptr && edit_shared(storage, Kind, entity, bundle, values)) {
        return;
    }
    const Location location = storage.locate(entity, operation, bundle.types.front());
    ArchetypeEdge& edge = storage.edges.find_or_add(location.archetype, Kind, &bundle, storage);
    const bool is_resource = storage.holds_resources(*edge.source);
    if (Kind == Edit::remove && is_resource && holds_resource(storage, entity, *edge.bundle)) {
        despawn(storage, entity);
        return;
    }
    const ChangeScope scope(storage);
    {
        const ResourceTable::Moving moving(storage, is_resource && edge.source != edge.target);
        prepare_edit<Kind>(storage, edge, entity, scope->events);
        scope->events.commit();
        carry_out_edit<Kind>(storage, edge, entity, location.row, values);
    }
    scope.fire_events();
    scope.finish();
}

template <Edit Kind>
[[gnu::noinline]] SHOAL_DETAIL_FLATTEN void edit_row(Storage& storage, Entity entity, const Bundle& bundle,
                                                     std::byte* values) {
    const Location location = storage.entities.find(entity);
    const ArchetypeEdge* edge =
        location && !storage.is_frozen() ? storage.edges.find_again(location.archetype, Kind, &bundle) : nullptr;
    if (edge == nullptr || !is_ready(*edge, edge->source->memory_version() + edge->target->memory_version()))
        [[unlikely]] {
        edit_in_full<Kind>(storage, entity, bundle, values);
        return;
    }
    copy_for_edit<Kind>(storage, *edge, entity, location.row, values);
}

/// For an entity that has left the side tables.
void drop_row(Storage& storage, const ArchetypeEdge& edge, Entity entity, std::size_t row) noexcept {
    storage.note_side_change();
    storage.entities.vacate(entity);
    if (!edge.source->is_trivial()) {
        destroy_cells({*edge.source, row}); // They may read the world, so no other row has moved yet.
    }
    copy_for_despawn(storage, edge, entity, row);
    finish_filling(*edge.source, row);
}

[[gnu::noinline]] SHOAL_DETAIL_FLATTEN void despawn_in_full(Storage& storage, Entity entity) {
    storage.refuse_if_frozen("despawn");
    if (storage.staging != nullptr && despawn_shared(storage, entity)) {
        return;
    }
    const Location location = storage.locate(entity, "despawn");
    ArchetypeEdge& edge = storage.edges.find_or_add(location.archetype, Edit::remove, nullptr, storage);
    const ChangeScope scope(storage);
    Deaths& deaths = scope->deaths;
    if ((storage.entities.extras_of(entity) & links) != 0 || storage.holds_resources(*edge.source)) {
        deaths.add_with_dependants(entity, 0);
        scope.end_deaths();
    } else {
        edge.plan(storage);
        deaths.reserve(1);
        deaths.announce(entity, scope->dispatcher);
        deaths.leave_side_tables(entity);
        drop_row(storage, edge, entity, location.row);
    }
    scope.finish();
}

} // namespace

SHOAL_DETAIL_FLATTEN Entity spawn(Storage& storage, const Bundle& bundle, std::byte* values) {
    const ArchetypeEdge* edge =
        storage.is_frozen() ? nullptr : storage.edges.find_again(no_archetype, Edit::insert, &bundle);
    if (edge == nullptr || !is_ready(*edge, edge->target->memory_version()) || !storage.entities.has_room())
        [[unlikely]] {
        return spawn_in_full(storage, bundle, values);
    }
    return copy_for_spawn(storage, *edge, values);
}

void insert(Storage& storage, Entity entity, const Bundle& bundle, std::byte* values) {
    edit_row<Edit::insert>(storage, entity, bundle, values);
}

void remove(Storage& storage, Entity entity, const Bundle& bundle) {
    edit_row<Edit::remove>(storage, entity, bundle, nullptr);
}

SparseSet* begin_plain_sparse_edit(Storage& storage, Entity entity, const Bundle& bundle) noexcept {
    SparseSet* const set = storage.edges.untracked_set(bundle);
    if (set == nullptr || set->values().has_stamps() || storage.is_frozen() || !storage.entities.is_alive(entity))
        [[unlikely]] {
        return nullptr;
    }
    storage.entities.add_extra(entity.index, sparse_values);
    storage.note_side_change();
    return set;
}

SHOAL_DETAIL_FLATTEN void despawn(Storage& storage, Entity entity) {
    const Location location = storage.entities.find(entity);
    const ArchetypeEdge* edge = location && !storage.is_frozen()
                                    ? storage.edges.find_again(location.archetype, Edit::remove, nullptr)
                                    : nullptr;
    if (edge == nullptr || edge->plain_for != edge->source->memory_version() ||
        storage.entities.extras_of(entity) != 0 || !storage.entities.has_room_for_death()) [[unlikely]] {
        despawn_in_full(storage, entity);
        return;
    }
    copy_for_despawn(storage, *edge, entity, location.row);
}

void evict(Storage& storage, Entity entity) {
    const Location location = storage.entities.location_at(entity.index);
    ArchetypeEdge& edge = storage.edges.find_or_add(location.archetype, Edit::remove, nullptr, storage);
    edge.plan(storage);
    storage.entities.reserve_deaths(1);
    for (const TypeId component : storage.sparse_sets.types()) {
        erase_sparse(storage.sparse_sets[component], entity);
    }
    drop_row(storage, edge, entity, location.row);
    storage.entities.mark_evicted(entity);
}

void clear(Storage& storage) {
    storage.refuse_if_frozen("clear the world");
    storage.note_view();
    const ChangeScope scope(storage);
    scope->deaths.add_all(false);
    scope.end_deaths();
    scope.finish();
}

void insert_resource(Storage& storage, const Bundle& bundle, std::byte* value) {
    storage.refuse_if_frozen("insert a resource");
    const TypeInfo& type = *bundle.types.front();
    if (const Entity holder = storage.resource_entity(storage.types.find(type))) {
        insert(storage, holder, bundle, value);
        return;
    }
    CommandBuffer buffer; // A new resource is rare, and the batch pipeline knows how to make one.
    move_value(type, buffer.push(CommandKind::insert_resource, {}, {}, &bundle), value);
    apply_commands(storage, std::array{buffer.queued()}, LoopRunner{});
}

void remove_resource(Storage& storage, const TypeInfo& type) {
    if (const Entity holder = storage.resource_entity(storage.types.find(type))) {
        despawn(storage, holder);
    }
}

SHOAL_DETAIL_FLATTEN void emit(Storage& storage, Entity entity, const TypeInfo& type, const void* event) {
    storage.refuse_if_frozen("emit an event");
    if (entity) {
        storage.locate(entity, "emit", &type);
    }
    if (const TypeId id = storage.types.find(type); storage.listeners.listens_to(id)) {
        const ChangeScope scope(storage);
        scope->dispatcher.notify({EventKind::emit, id, entity, {}, event, nullptr});
        scope.finish();
    }
}

} // namespace shoal::detail
