// The direct path, which changes one entity at once. Each call does all that can fail before it changes anything.
// Listeners are called in place, and only what they queue becomes a batch.

#include "change_scope.hpp"
#include "edits.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/detail/support/isa.hpp>

namespace shoal::detail {
namespace {

/// An insert or a remove of one bundle on one entity.
template <Edit Kind>
class DirectEdit {
public:
    DirectEdit(Storage& storage, Entity entity, Location location, BundleInfo& bundle)
        : storage_(storage), entity_(entity), row_(location.row), bundle_(bundle),
          source_(storage.archetypes[location.archetype]), target_(bundle.follow_edge(Kind, source_, storage)) {}

    [[nodiscard]] bool moves_resource() const noexcept {
        return storage_.holds_resources(source_) && &source_ != &target_;
    }

    void reserve() const {
        if (&source_ != &target_) {
            storage_.note_structural_change(); // Even making room may move rows.
            target_.reserve(1);
        }
        for (const BundlePart& part : bundle_.parts) {
            if (part.set != nullptr && (Kind == Edit::remove || !part.set->contains(entity_))) [[unlikely]] {
                storage_.note_structural_change();
                if (Kind == Edit::insert) {
                    part.set->reserve(entity_.index, 1);
                }
            }
        }
    }

    /// Lists the events and removals that the edit will cause.
    void plan_events(EventLog& events) const {
        for (const BundlePart& part : bundle_.parts) {
            events.add_edit(0, Kind, entity_, part, {.in_row = storage_.find(entity_, part.component)});
        }
    }

    void carry_out(std::byte* values) const noexcept {
        const Row row(target_, &source_ != &target_ ? move_row() : row_);
        for (const BundlePart& part : bundle_.parts) {
            if (part.set != nullptr) [[unlikely]] {
                Kind == Edit::insert ? put_sparse(storage_, part, entity_, values) : erase_sparse(*part.set, entity_);
                storage_.note_write(part.component);
            } else if (Kind == Edit::insert) {
                write(row, part, values);
            }
        }
    }

private:
    /// Returns the row at the target's end, in which the components that it gains are still raw.
    [[nodiscard]] std::size_t move_row() const noexcept {
        const std::size_t arrival = target_.size();
        move_cells({source_, row_}, {target_, arrival});
        settle_in(storage_.entities, entity_, target_, arrival);
        storage_.archetypes.append_rows(target_, 1);
        close_gap(storage_.entities, source_, row_);
        return arrival;
    }

    void write(const Row& row, const BundlePart& part, std::byte* values) const noexcept {
        const bool replaces = source_.has(part.component);
        store_value(row, row.columns_of(part.component), *part.type, values + part.offset, replaces);
        if (target_.has_stamps()) [[unlikely]] {
            target_.mark(part.component, row.index(), storage_.clock.now(), !replaces);
        }
        if (replaces) [[unlikely]] {
            target_.touch(row.index() / block_rows);
            storage_.note_write(part.component);
        }
    }

    Storage& storage_;
    Entity entity_;
    std::size_t row_;
    const BundleInfo& bundle_;
    Archetype& source_;
    Archetype& target_;
};

/// For a bundle whose types are tracked, or an entity that holds a resource.
template <Edit Kind>
[[gnu::noinline]] SHOAL_DETAIL_FLATTEN void edit_and_announce(Storage& storage, Entity entity, Location location,
                                                              BundleInfo& bundle, std::byte* values) {
    if (Kind == Edit::remove && holds_resource(storage, entity, bundle)) {
        despawn(storage, entity);
        return;
    }
    const DirectEdit<Kind> edit(storage, entity, location, bundle);
    const ChangeScope scope(storage);
    {
        const ResourceTable::Moving moving(storage, edit.moves_resource());
        edit.reserve();
        edit.plan_events(scope->events);
        scope->events.commit();
        edit.carry_out(values);
    }
    scope.fire_events();
    scope.finish();
}

template <Edit Kind>
void edit(Storage& storage, Entity entity, const Bundle& bundle, std::byte* values) {
    const char* const operation = Kind == Edit::insert ? "insert" : "remove";
    storage.refuse_if_frozen(operation);
    const Location location = storage.locate(entity, operation, bundle.types.front());
    BundleInfo& info = storage.bundles.find_or_add(bundle, storage);
    if (info.is_tracked || storage.holds_resources(storage.archetypes[location.archetype])) [[unlikely]] {
        edit_and_announce<Kind>(storage, entity, location, info, values);
        return;
    }
    const DirectEdit<Kind> edit(storage, entity, location, info);
    const Storage::SoleFreeze freeze(storage);
    edit.reserve();
    edit.carry_out(values);
}

/// For an entity whose death may concern more than its row.
[[gnu::noinline]] void despawn_and_announce(Storage& storage, Entity entity) {
    const ChangeScope scope(storage);
    scope->deaths.add_with_dependants(entity, 0);
    scope.end_deaths();
    scope.finish();
}

} // namespace

SHOAL_DETAIL_FLATTEN Entity spawn(Storage& storage, const Bundle& bundle, std::byte* values) {
    const BundleInfo& info = reserve_spawns(storage, bundle, 1);
    Archetype& home = *info.home;
    const Row row(home, home.size());
    const Entity entity = storage.entities.create(home.place_of(row.index()));
    home.entity(row.index()) = entity;
    storage.archetypes.append_rows(home, 1);
    {
        const Storage::SoleFreeze freeze(storage);
        for (const BundlePart& part : info.parts) {
            if (part.set != nullptr) [[unlikely]] {
                put_sparse(storage, part, entity, values);
            } else {
                store_value(row, row.columns_of(part.component), *part.type, values + part.offset, false);
            }
        }
    }
    if (home.has_stamps()) [[unlikely]] {
        home.mark_born(row.index(), 1, storage.clock.now());
    }
    if (info.is_tracked) [[unlikely]] {
        announce_spawns(storage, info, 1);
    }
    return entity;
}

SHOAL_DETAIL_FLATTEN void insert(Storage& storage, Entity entity, const Bundle& bundle, std::byte* values) {
    edit<Edit::insert>(storage, entity, bundle, values);
}

SHOAL_DETAIL_FLATTEN void remove(Storage& storage, Entity entity, const Bundle& bundle) {
    edit<Edit::remove>(storage, entity, bundle, nullptr);
}

void despawn(Storage& storage, Entity entity) {
    storage.refuse_if_frozen("despawn");
    const Location location = storage.locate(entity, "despawn");
    Archetype& archetype = storage.archetypes[location.archetype];
    if (archetype.is_tracked() || storage.entities.extras_of(entity) != 0 || storage.holds_resources(archetype))
        [[unlikely]] {
        despawn_and_announce(storage, entity);
        return;
    }
    storage.entities.reserve_deaths(1);
    const Storage::SoleFreeze freeze(storage);
    bury(storage, entity, location);
}

void clear(Storage& storage) {
    storage.refuse_if_frozen("clear the world");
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
