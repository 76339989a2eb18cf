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

/// Returns the entity's row at the edge's end, where the bundle's component is raw or absent. It declines with a null
/// archetype if that would take user code or new memory.
template <ArchetypeTable::Edge Edge>
ComponentRef move_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = storage.entities.find(entity);
    if (from == nullptr || storage.is_frozen()) [[unlikely]] {
        return {};
    }
    const Route& route = storage.archetypes.follow(from->archetype, Edge, bundle, storage.types);
    const Route::Hops& hops = route.hops();
    if (!hops.are_plain || route.target().size() == route.target().capacity() ||
        (storage.listeners.any() && storage.listeners.watches(hops.component)) ||
        (Edge == ArchetypeTable::Edge::without && is_logged(storage, hops.component))) [[unlikely]] {
        return {};
    }
    storage.note_structural_change();
    if (Edge == ArchetypeTable::Edge::with) {
        storage.note_write(hops.component);
    }
    return {&route.target(), hops.column, move_plainly(storage, entity, from->row, route, hops)};
}

} // namespace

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
    storage.note_structural_change();
    storage.entities.destroy(entity);
    close_gap(storage, storage.archetypes[location.archetype], location.row);
    return true;
}

} // namespace shoal::detail
