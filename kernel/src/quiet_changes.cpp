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

/// Null unless the entity's row may move along that edge now, with no user code and no new memory.
const Route* find_plain_route(Storage& storage, const Location* from, ArchetypeTable::Edge edge, const Bundle& bundle) {
    if (from == nullptr || storage.is_frozen()) {
        return nullptr;
    }
    const Route& route = storage.archetypes.follow(from->archetype, edge, bundle, storage.types);
    const Route::Hops& hops = route.hops();
    return hops.are_plain && route.target().size() < route.target().capacity() &&
                   !storage.holds_resources(route.source()) &&
                   !(storage.listeners.any() && storage.listeners.watches(hops.component))
               ? &route
               : nullptr;
}

} // namespace

SHOAL_DETAIL_FLATTEN ComponentRef add_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = storage.entities.find(entity);
    const Route* route = find_plain_route(storage, from, ArchetypeTable::Edge::with, bundle);
    if (route == nullptr) {
        return {};
    }
    const Route::Hops& hops = route->hops();
    storage.note_structural_change();
    storage.note_write(hops.component);
    return {&route->target(), hops.column, move_plainly(storage, from->row, *route, hops)};
}

SHOAL_DETAIL_FLATTEN bool remove_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = storage.entities.find(entity);
    const Route* route = find_plain_route(storage, from, ArchetypeTable::Edge::without, bundle);
    if (route == nullptr || storage.removal_logs.find(route->hops().component) != nullptr) {
        return false;
    }
    storage.note_structural_change();
    move_plainly(storage, from->row, *route, route->hops());
    return true;
}

SHOAL_DETAIL_FLATTEN bool despawn_quietly(Storage& storage, Entity entity) {
    const Location* found = locate_plain(storage, entity);
    if (found == nullptr || storage.listeners.any() || !storage.removal_logs.empty() || !storage.sparse_sets.empty() ||
        !storage.relations.empty()) {
        return false;
    }
    const Location location = *found;
    storage.entities.reserve_deaths(1);
    storage.note_structural_change();
    storage.entities.destroy(entity);
    close_gap(storage, storage.archetypes[location.archetype], location.row);
    return true;
}

} // namespace shoal::detail
