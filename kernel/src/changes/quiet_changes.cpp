#include "migration.hpp"

#include <shoal/kernel/detail/changes/quiet_changes.hpp>
#include <shoal/kernel/detail/support/isa.hpp>

namespace shoal::detail {
namespace {

/// Gives `value` through a branch on whether it is the `last` again. While it usually is, what depends on it need not
/// wait for it to come from memory.
std::uint32_t predicted(std::uint32_t value, std::uint32_t& last) noexcept {
    std::uint32_t guess = last;
    const bool is_wrong = guess != value;
    __asm__ volatile("" : "+r"(guess)); // Or the compiler sees that the result is always `value`.
    if (is_wrong) [[unlikely]] {
        last = value;
        __asm__ volatile(""); // Or it selects with no branch.
        return value;
    }
    return guess;
}

bool is_logged(const Storage& storage, TypeId component) noexcept {
    return storage.removal_logs.find(component) != nullptr;
}

using Edge = ArchetypeTable::Edge;

std::optional<MoveShortcut> open_route(Storage& storage, std::uint32_t source, Edge edge, const Bundle& bundle) {
    const Route& route = storage.archetypes.follow(source, edge, bundle, storage.types);
    const Route::Hops& hops = route.hops();
    if (!hops.are_plain || storage.listeners.watches(hops.component) ||
        (edge == Edge::without && is_logged(storage, hops.component))) {
        return std::nullopt;
    }
    return MoveShortcut(route);
}

const MoveShortcut* move_now(Storage& storage, Entity entity, std::uint32_t row, const MoveShortcut& way) noexcept {
    storage.note_quiet_change();
    return way.move(storage, bits_of(entity), row, way);
}

[[gnu::noinline]] const MoveShortcut* move_with_chores(Storage& storage, Entity entity, std::uint32_t row,
                                                       const MoveShortcut& way) noexcept {
    if (way.target->size() == way.target->capacity()) {
        return nullptr;
    }
    do_chores(storage, row, way);
    return move_now(storage, entity, row, way);
}

template <Edge Kind>
[[gnu::noinline]] const MoveShortcut* open_and_move(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location from = storage.entities.location_at(entity.index);
    const MoveShortcut* way = storage.shortcuts.moves[static_cast<std::size_t>(Kind)].find(
        {&bundle, storage.shortcuts.epoch, from.archetype},
        [&] { return open_route(storage, from.archetype, Kind, bundle); });
    return way != nullptr ? move_with_chores(storage, entity, from.row, *way) : nullptr;
}

/// Null if the move would take user code or new memory.
template <Edge Kind>
const MoveShortcut* move_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    const Location from = storage.entities.find(entity);
    if (!from || storage.is_frozen()) [[unlikely]] {
        return nullptr;
    }
    const MoveShortcut* way = storage.shortcuts.moves[static_cast<std::size_t>(Kind)].find(
        {&bundle, storage.shortcuts.epoch, from.archetype});
    if (way == nullptr) [[unlikely]] {
        return open_and_move<Kind>(storage, entity, bundle);
    }
    if (way->target->size() == way->target->capacity() || has_chores(*way)) [[unlikely]] {
        return move_with_chores(storage, entity, from.row, *way);
    }
    return move_now(storage, entity, from.row, *way);
}

} // namespace

const SpawnShortcut* open_spawn_shortcut(Storage& storage, const Bundle& bundle) {
    return storage.shortcuts.spawns.find({&bundle, storage.shortcuts.epoch}, [&]() -> std::optional<SpawnShortcut> {
        if (is_watched(storage, bundle)) {
            return std::nullopt;
        }
        Archetype* const archetype = storage.archetypes.home_of(bundle, storage.types).archetype;
        if (!archetype->has_full_blocks()) {
            return std::nullopt;
        }
        return SpawnShortcut{archetype, storage.archetypes.first_offsets(bundle, storage.types),
                             archetype->has_stamps() || archetype->keeps_versions()};
    });
}

void do_chores_of_spawn(const Storage& storage, const Archetype& archetype) noexcept {
    const std::size_t row = archetype.size() - 1;
    archetype.mark_born(row, 1, storage.clock.now());
    archetype.touch(row / block_rows);
    if (row % rows_per_fetch == 1) {
        fetch_rows_to_come(archetype);
        storage.entities.fetch_slots_to_come(fetch_lead, rows_per_fetch);
    }
}

const SparseShortcut* open_sparse_shortcut(Storage& storage, const Bundle& bundle, const TypeInfo& type) {
    return storage.shortcuts.sparse_sets.find(
        {&bundle, storage.shortcuts.epoch}, [&]() -> std::optional<SparseShortcut> {
            const TypeId component = storage.types.find(type);
            SparseSet* set = storage.sparse_sets.find(component);
            if (set == nullptr || !set->values().has_full_blocks() || storage.listeners.watches(component)) {
                return std::nullopt;
            }
            return SparseShortcut{set, !set->values().has_stamps() && !is_logged(storage, component) &&
                                           !storage.resource_entity(component)};
        });
}

SHOAL_DETAIL_FLATTEN const MoveShortcut* add_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    return move_quietly<Edge::with>(storage, entity, bundle);
}

SHOAL_DETAIL_FLATTEN const MoveShortcut* remove_quietly(Storage& storage, Entity entity, const Bundle& bundle) {
    return move_quietly<Edge::without>(storage, entity, bundle);
}

SHOAL_DETAIL_FLATTEN bool despawn_quietly(Storage& storage, Entity entity) {
    const Location found = storage.entities.find(entity);
    if (!found || storage.is_frozen() || storage.listeners.any() || !storage.removal_logs.empty() ||
        !storage.sparse_sets.empty() || !storage.relations.empty()) [[unlikely]] {
        return false;
    }
    Archetype& archetype = storage.archetypes[predicted(found.archetype, storage.shortcuts.despawned_from)];
    if (!archetype.is_trivial() || storage.holds_resources(archetype)) [[unlikely]] {
        return false;
    }
    const std::uint32_t row = found.row;
    storage.entities.reserve_deaths(1);
    storage.note_quiet_change();
    storage.entities.destroy(entity);
    close_gap(storage, archetype, row);
    return true;
}

} // namespace shoal::detail
