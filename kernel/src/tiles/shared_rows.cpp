#include "shared_rows.hpp"

#include "changes/change_scope.hpp"
#include "logged_links.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/random.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

/// Trimming costs a pass over the tables of pages, which are as long as the whole population.
constexpr std::uint64_t rows_per_trim = 65'536;

/// It stays for the tiles to refuse.
bool has_what_tiles_lack(const Storage& world, Entity entity) noexcept {
    const auto has_other_links = [&](TypeId relation) {
        const LinkTable& table = world.relations[relation];
        return relation != world.child_of &&
               table.list_of(entity, as_source).size + table.list_of(entity, as_target).size != 0;
    };
    return ((world.entities.extras_of(entity) & own_observers) != 0 && world.listeners.any_of_one_entity()) ||
           std::ranges::any_of(world.relations.types(), has_other_links);
}

void add_shared_types(const Storage& world, const Archetype& store) {
    for (const TypeId type : store.components()) {
        static_cast<void>(world.staging->names.name(world.types[type])); // So that all ranks refuse it.
        world.staging->add_shared_type(world.types[type]);
    }
}

std::vector<Entity> choose_rows(const Storage& world, const std::predicate<const Archetype&, Entity> auto& is_chosen) {
    std::vector<Entity> chosen;
    for (const Archetype* archetype : own_archetypes(world)) {
        const std::size_t before = chosen.size();
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            if (const Entity entity = archetype->entity(row);
                is_chosen(*archetype, entity) && !has_what_tiles_lack(world, entity)) {
                chosen.push_back(entity);
            }
        }
        chosen.size() != before ? add_shared_types(world, *archetype) : void();
    }
    for (const TypeId type : world.sparse_sets.types()) {
        const SparseSet& set = world.sparse_sets[type];
        if (std::ranges::any_of(chosen, [&set](Entity entity) { return set.contains(entity); })) {
            add_shared_types(world, set.values());
        }
    }
    return chosen;
}

void copy_to_part(const Storage& world, std::span<const Entity> entities) {
    Staging& staging = *world.staging;
    std::vector<Entity> own;
    std::ranges::copy_if(entities, std::back_inserter(own), [&](Entity entity) { return staging.holds(entity.index); });
    Bytes bytes;
    pack_rows(world, own, staging.names, bytes);
    Unpacker in(bytes);
    const std::vector<Entity> copies = append_rows(*staging.part, in, staging.names, false);
    for (std::size_t nth = 0; nth < own.size(); ++nth) {
        staging.hold(own[nth].index, copies[nth]);
    }
}

/// Of all that goes by slot.
void release_memory(Storage& world, std::span<const Entity> evicted) {
    std::vector<std::uint32_t> turns;
    for (const Entity entity : evicted) {
        const std::uint32_t turn = entity.index / Staging::slots_per_turn;
        turns.empty() || turns.back() != turn ? turns.push_back(turn) : void();
    }
    std::ranges::sort(turns);
    for (const std::uint32_t turn : std::ranges::subrange(turns.begin(), std::ranges::unique(turns).begin())) {
        world.entities.release_evicted(std::size_t{turn} * Staging::slots_per_turn, Staging::slots_per_turn);
    }
    world.staging->rows_since_trim += evicted.size();
    if (world.staging->rows_since_trim >= rows_per_trim) {
        world.staging->rows_since_trim = 0;
        world.note_side_change();
        trim_side_tables(world);
    }
}

void share_rows(Storage& world, std::vector<Entity> entities) {
    if (entities.empty()) {
        return;
    }
    Staging& staging = *world.staging;
    const Storage::SoleFreeze freeze(world);
    if (staging.has_heard_batches) {
        std::ranges::sort(entities, {}, &Entity::index); // So that the order of rows doesn't show in the log.
    }
    std::ranges::for_each(entities, [&world](Entity entity) { log_links(world, entity); });
    copy_to_part(world, entities);
    std::ranges::for_each(entities, [&world](Entity entity) { evict(world, entity); });
    release_memory(world, entities);
    staging.shared_rows += entities.size();
    staging.has_shared_handles = true;
    world.is_partial = true;
}

} // namespace

[[gnu::noinline]] void share_old_rows(Storage& world) {
    Staging& staging = *world.staging;
    world.refuse_if_frozen("spawn");
    staging.note_common_rows(world.entities.alive_count());
    if (!can_evict(world) || world.entities.alive_count() < staging.crowded_at) {
        return;
    }
    world.entities.keep_extras();
    const TypeId prefab = world.types.find(type_info_of<Prefab>);
    std::size_t newly_aged = 0;
    const auto is_old = [&](const Archetype& archetype, Entity entity) {
        if ((world.entities.extras_of(entity) & aged) == 0) {
            world.entities.add_extra(entity.index, aged);
            ++newly_aged;
            return false;
        }
        return entity.index >= Staging::first_rows && (prefab == not_found || !archetype.has(prefab));
    };
    share_rows(world, choose_rows(world, is_old));
    // Those that must stay are gone through each time, so they lengthen the wait.
    const std::size_t alive = world.entities.alive_count();
    staging.crowded_at = alive + std::max<std::size_t>(Staging::latest_rows, (alive - newly_aged) / 2);
}

void share_linked_rows(Storage& world) {
    share_rows(world, choose_rows(world, [&world](const Archetype& /*archetype*/, Entity entity) {
                   return (world.entities.extras_of(entity) & links) != 0;
               }));
}

std::uint64_t share_all_and_hash(Storage& world) {
    const Staging& staging = *world.staging;
    share_rows(world, choose_rows(world, [](const Archetype& /*archetype*/, Entity /*entity*/) { return true; }));
    std::uint64_t sum = mix_key(hash(*staging.part, {}), end_of_numbers(world, staging));
    for_each_held_link(staging, world.entities.slot_count(), [&sum](std::uint32_t child, Staging::LoggedLink link) {
        sum = mix_key(mix_key(mix_key(sum, child), link.parent.index), link.order);
    });
    return sum;
}

[[gnu::noinline]] bool edit_shared(Storage& world, Edit edit, Entity entity, const Bundle& bundle, std::byte* values) {
    const auto is_tracked = [&world](const TypeInfo* type) { return world.types.is_tracked(world.add_type(*type)); };
    if (!is_shared(world, entity)) {
        return false;
    }
    if (edit == Edit::insert ? is_heard(world, bundle.types) : std::ranges::any_of(bundle.types, is_tracked)) {
        throw_need(world, Need::heard_edit);
    }
    Staging& staging = *world.staging;
    for (const TypeInfo* type : bundle.types.first(edit == Edit::insert ? bundle.types.size() : 0)) {
        staging.add_shared_type(*type);
    }
    if (staging.holds(entity.index)) {
        const Entity row = staging.held_rows.get(entity.index);
        edit == Edit::insert ? insert(*staging.part, row, bundle, values) : remove(*staging.part, row, bundle);
    }
    return true;
}

[[gnu::noinline]] bool despawn_shared(Storage& world, Entity entity) {
    if (!is_shared(world, entity)) {
        return false;
    }
    Staging& staging = *world.staging;
    if (staging.logged_links != 0 || hears_shared_deaths(world)) {
        throw_need(world, staging.logged_links != 0 ? Need::old_tree : Need::heard_edit);
    }
    world.entities.reserve_deaths(1);
    world.entities.destroy_evicted(entity);
    --staging.shared_rows;
    if (staging.holds(entity.index)) {
        despawn(*staging.part, staging.held_rows.get(entity.index));
    }
    return true;
}

} // namespace shoal::detail
