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

} // namespace

SHOAL_DETAIL_FLATTEN ComponentRef add_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = locate_plain(storage, entity);
    if (from == nullptr) {
        return {};
    }
    const Route& route = storage.archetypes.follow(from->archetype, ArchetypeTable::Edge::with, bundle, storage.types);
    const TypeId component = route.components().front();
    if (route.target().index() == from->archetype || route.target().has_stamps() ||
        storage.listeners.watches(component)) {
        return {};
    }
    storage.note_structural_change();
    const std::uint32_t row = migrate(storage, entity, from->row, route);
    storage.note_write(component);
    return {&route.target(), route.target().first_column(component), row};
}

SHOAL_DETAIL_FLATTEN bool remove_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location* from = locate_plain(storage, entity);
    if (from == nullptr) {
        return false;
    }
    const Route& route =
        storage.archetypes.follow(from->archetype, ArchetypeTable::Edge::without, bundle, storage.types);
    const TypeId component = route.components().front();
    if (storage.listeners.watches(component) || storage.removal_logs.find(component) != nullptr) {
        return false;
    }
    storage.note_structural_change();
    migrate(storage, entity, from->row, route);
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
