#include "migration.hpp"

#include <shoal/kernel/detail/isa.hpp>
#include <shoal/kernel/detail/quiet_changes.hpp>

namespace shoal::detail {
namespace {

/// Null unless the entity's row may be moved now with no user code, and is no resource's.
const Location* locate_plain(const Storage& storage, Entity entity) noexcept {
    const Location* location = storage.entities.find(entity);
    if (location == nullptr || storage.is_frozen()) {
        return nullptr;
    }
    const Archetype& archetype = storage.archetypes[location->archetype];
    return archetype.is_trivial() && !storage.holds_resources(archetype) ? location : nullptr;
}

bool is_logged(const Storage& storage, TypeId component) noexcept {
    return storage.removal_logs.find(component) != nullptr;
}

[[gnu::noinline]] std::optional<MoveShortcut> open_route(Storage& storage, std::uint32_t source,
                                                         ArchetypeTable::Edge edge, const Bundle& bundle) {
    const Route& route = storage.archetypes.follow(source, edge, bundle, storage.types);
    const Route::Hops& hops = route.hops();
    if (!hops.are_plain || storage.listeners.watches(hops.component) ||
        (edge == ArchetypeTable::Edge::without && is_logged(storage, hops.component))) {
        return std::nullopt;
    }
    return MoveShortcut{&route, &route.source(), &route.target()};
}

/// Returns the entity's row at the edge's end, where the bundle's component is raw or absent. It declines with a null
/// archetype if that would take user code or new memory.
template <ArchetypeTable::Edge Edge>
ComponentRef move_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = storage.entities.find(entity);
    if (from == nullptr || storage.is_frozen()) [[unlikely]] {
        return {};
    }
    const MoveShortcut* shortcut = storage.shortcuts.moves[static_cast<std::size_t>(Edge)].find(
        {&bundle, storage.shortcuts.epoch, from->archetype},
        [&] { return open_route(storage, from->archetype, Edge, bundle); });
    if (shortcut == nullptr || shortcut->target->size() == shortcut->target->capacity()) [[unlikely]] {
        return {};
    }
    const Route::Hops& hops = shortcut->route->last_hops();
    storage.note_quiet_change();
    return {shortcut->target, hops.column, move_plainly(storage, entity, from->row, *shortcut)};
}

} // namespace

std::optional<SpawnShortcut> open_spawn_shortcut(Storage& storage, const Bundle& bundle) {
    if (is_watched(storage, bundle)) {
        return std::nullopt;
    }
    const ArchetypeTable::BundleHome& home = storage.archetypes.home_of(bundle, storage.types);
    if (!home.archetype->has_full_blocks()) {
        return std::nullopt;
    }
    return SpawnShortcut{home.archetype, home.components.data()};
}

std::optional<SparseShortcut> open_sparse_shortcut(const Storage& storage, const TypeInfo& type) {
    const TypeId component = storage.types.find(type);
    SparseSet* set = storage.sparse_sets.find(component);
    if (set == nullptr || !set->values().has_full_blocks() || storage.listeners.watches(component)) {
        return std::nullopt;
    }
    return SparseShortcut{set, !set->values().has_stamps() && !is_logged(storage, component) &&
                                   !storage.resource_entity(component)};
}

SHOAL_DETAIL_FLATTEN ComponentRef add_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    return move_quietly<ArchetypeTable::Edge::with>(storage, entity, bundle);
}

SHOAL_DETAIL_FLATTEN bool remove_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    return move_quietly<ArchetypeTable::Edge::without>(storage, entity, bundle).archetype != nullptr;
}

SHOAL_DETAIL_FLATTEN bool despawn_quietly(Storage& storage, Entity entity) {
    const Location* found = locate_plain(storage, entity);
    if (found == nullptr || storage.listeners.any() || !storage.removal_logs.empty() || !storage.sparse_sets.empty() ||
        !storage.relations.empty()) {
        return false;
    }
    const Location location = *found;
    storage.entities.reserve_deaths(1);
    storage.note_quiet_change();
    storage.entities.destroy(entity);
    close_gap(storage, storage.archetypes[location.archetype], location.row);
    return true;
}

} // namespace shoal::detail
