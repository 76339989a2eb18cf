// Resolving: what each command adds to a change set.

#include "change_set.hpp"

#include <shoal/kernel/detail/changes/structure.hpp>

namespace shoal::detail {
namespace {

/// The mark of an entity that has a change is the index of that.
constexpr std::uint32_t changing = EntityTable::marked;

constexpr Command bare_spawn{CommandKind::spawn, {}, {}, &BundleOf<>::bundle, nullptr};

constexpr const TypeInfo* marker_type = &type_info_of<IsResource>;
constexpr Bundle marker_bundle = bundle_of_one(marker_type);

} // namespace

bool ChangeSet::lives(Entity entity) const noexcept {
    const Location location = storage_.entities.find(entity);
    return location && (location.archetype != changing || !rows_.changes[location.row].is_dying);
}

Entity ChangeSet::resource_entity(TypeId component) const noexcept {
    const Entity holder = storage_.resources.last_holder(component);
    return lives(holder) ? holder : Entity{};
}

RowChange& ChangeSet::change_of(Entity entity) {
    const Location location = storage_.entities.find(entity);
    if (location.archetype == changing) {
        return rows_.changes[location.row];
    }
    if (storage_.holds_resources(storage_.archetypes[location.archetype]) && !resources_moving_) {
        resources_moving_.emplace(storage_);
    }
    entities_.set_mark(entity, rows_.changes.size());
    rows_.changes.push_back({entity, location, location});
    return rows_.changes.back();
}

Entity ChangeSet::create(const Command& birth) {
    const Location home{storage_.archetypes.home_of(*birth.bundle, storage_.types).archetype->index(), not_found};
    const Entity entity = entities_.create(rows_.changes.size());
    rows_.changes.push_back({entity, home, home, &birth});
    return entity;
}

Entity ChangeSet::spawn(const Command& command) {
    if (!command.bundle->has_sparse && !is_watched(storage_, *command.bundle)) {
        return create(command);
    }
    const Entity entity = create(bare_spawn);
    insert(entity, command);
    return entity;
}

void ChangeSet::spawn_resource(const Command& command, TypeId component) {
    if (!resources_moving_) {
        resources_moving_.emplace(storage_);
    }
    storage_.resources.reserve(component);
    old_holders_.emplace_back(component, storage_.resources.last_holder(component));
    const Entity entity = spawn(command);
    storage_.resources.set_holder(component, entity);
    // A tag's value is never read, so any address will do.
    insert(entity, {CommandKind::insert, entity, {}, &marker_bundle, command.values});
}

void ChangeSet::insert(Entity entity, const Command& command) {
    RowChange& change = change_of(entity);
    const Bundle& bundle = *command.bundle;
    const Route& route =
        storage_.archetypes.follow(change.to.archetype, ArchetypeTable::Edge::with, bundle, storage_.types);
    change.to.archetype = route.target().index();
    for (std::size_t i = 0; i < route.components().size(); ++i) {
        set_value(change, route.components()[i], command.values + bundle.offsets[i]);
    }
}

void ChangeSet::remove(Entity entity, const Bundle& bundle) {
    ArchetypeTable& table = storage_.archetypes;
    if (holds_resource(storage_, entity, table.home_of(bundle, storage_.types).components)) {
        despawn(entity);
        return;
    }
    RowChange& change = change_of(entity);
    const Route& route = table.follow(change.to.archetype, ArchetypeTable::Edge::without, bundle, storage_.types);
    change.to.archetype = route.target().index();
    for (const TypeId component : route.components()) {
        set_value(change, component, nullptr);
    }
}

/// For a new entity, it only tells whether the component came with its birth.
ComponentRef ChangeSet::stored(const RowChange& change, TypeId component) const noexcept {
    const Archetype& archetype = storage_.archetypes[change.from.archetype];
    return archetype.has(component) ? ComponentRef{&archetype, archetype.first_column(component), change.from.row}
                                    : storage_.find_sparse(change.entity, component);
}

void ChangeSet::set_value(RowChange& change, TypeId component, std::byte* value) {
    std::uint32_t index = change.first_value;
    while (index != not_found && rows_.values[index].component != component) {
        index = rows_.values[index].next;
    }
    const ComponentRef in_row = index == not_found ? stored(change, component) : ComponentRef{};
    const bool had = index == not_found ? static_cast<bool>(in_row) : rows_.values[index].value != nullptr;
    if (!had && value == nullptr) {
        return;
    }
    const TypeInfo& type = storage_.types[component];
    if (index == not_found) {
        index = static_cast<std::uint32_t>(rows_.values.size());
        rows_.values.push_back({component, std::exchange(change.first_value, index), nullptr, not_found, false});
        if (type.is_sparse) {
            sparse_edits_.push_back({change.entity, index});
        }
    }
    PendingValue& pending = rows_.values[index];
    if (storage_.listeners.watches(component)) {
        const void* old = in_row ? events_.plan_rescue(in_row, component, type) : pending.value;
        announce(change.entity, pending, old, value);
    } else if (in_row && !type.is_trivial && change.birth == nullptr) {
        // Its destructor may read the world, and so waits until the rows have moved.
        static_cast<void>(events_.plan_rescue(in_row, component, type));
    }
    if (RemovalLog* log = storage_.removal_logs.find(component); log != nullptr && value == nullptr) {
        removals_.emplace_back(log, change.entity);
    }
    pending.is_new = pending.is_new || !had;
    pending.value = value;
}

void ChangeSet::announce(Entity entity, PendingValue& pending, const void* old, const void* value) {
    // Until now its event was to show the row's value. Superseded, it stays where its command put it.
    if (pending.event != not_found) {
        events_.set_value(std::exchange(pending.event, not_found), old);
    }
    if (value == nullptr) {
        events_.add({EventKind::remove, pending.component, entity, {}, old, nullptr});
    } else {
        const EventKind kind = old == nullptr ? EventKind::add : EventKind::replace;
        pending.event = events_.add({kind, pending.component, entity, {}, nullptr, old});
    }
}

void ChangeSet::doom(Entity entity) {
    change_of(entity).is_dying = true;
    dying_.push_back(entity);
    if (storage_.listeners.any()) {
        events_.add_death(entity);
    }
}

void ChangeSet::despawn(Entity entity, bool cascades) {
    std::size_t next = dying_.size();
    doom(entity);
    for (; cascades && next < dying_.size(); ++next) {
        for (const TypeId relation : storage_.relations.types()) {
            const LinkTable& table = storage_.relations[relation];
            if (table.rules().on_target_death != OnTargetDeath::despawn_source) {
                continue;
            }
            for (LinkId link = table.list_of(dying_[next], as_target).first; link != not_found;
                 link = table.next(link, as_target)) {
                if (lives(table.entity(link, as_source))) {
                    doom(table.entity(link, as_source));
                }
            }
        }
    }
}

void ChangeSet::relate(Entity source, Entity target, const Command& command) {
    const TypeId relation = storage_.types.add(*command.bundle->types.front());
    LinkTable& table = storage_.link_table(relation);
    const auto is_dying = [this](Entity entity) { return !lives(entity); };
    reserve_more(link_edits_, 1);
    record_link_edit(relation, source,
                     table.relate(source, target, command.values, dying_.empty() ? DyingTest() : DyingTest(is_dying)));
}

void ChangeSet::unrelate(Entity source, Entity target, const TypeInfo& relation) {
    const TypeId id = storage_.types.find(relation);
    if (LinkTable* table = storage_.relations.find(id)) {
        reserve_more(link_edits_, 1);
        record_link_edit(id, source, table->unrelate(source, target));
    }
}

void ChangeSet::record_link_edit(TypeId relation, Entity source, LinkEdit edit) {
    LinkTable& table = storage_.relations[relation];
    link_edits_.emplace_back(&table, edit);
    // If its row then moves, or is born, the block where it arrives is touched too.
    const Location location = storage_.entities.find(source);
    if (location.archetype != changing) {
        storage_.note_link_edit(relation, location);
    } else if (const RowChange& change = rows_.changes[location.row]; change.birth == nullptr) {
        storage_.note_link_edit(relation, change.from);
    }
    if (storage_.listeners.watches(relation)) {
        for_each_link_event(relation, table, edit, [this](const Occurrence& event) { events_.add(event); });
    }
}

void ChangeSet::emit(Entity entity, const Command& command) {
    const TypeId type = storage_.types.find(*command.bundle->types.front());
    if (storage_.listeners.watches(type)) {
        events_.add({EventKind::emit, type, entity, {}, command.values, nullptr});
    }
}

} // namespace shoal::detail
