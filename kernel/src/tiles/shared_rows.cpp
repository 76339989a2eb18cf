#include "shared_rows.hpp"

#include "changes/change_scope.hpp"
#include "logged_links.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/detail/changes/spawn_many.hpp>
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
        staging.held_rows.reserve(own[nth].index);
        staging.held_rows[own[nth].index] = copies[nth];
    }
}

/// Of all that goes by slot.
void release_memory(Storage& world, std::span<const Entity> evicted) {
    std::vector<std::uint32_t> turns;
    for (const Entity entity : evicted) {
        if (const std::uint32_t turn = entity.index / Staging::slots_per_turn; std::ranges::count(turns, turn) == 0) {
            turns.push_back(turn);
            world.entities.release_evicted(std::size_t{turn} * Staging::slots_per_turn, Staging::slots_per_turn);
        }
    }
    if ((world.staging->rows_since_trim += evicted.size()) >= rows_per_trim) {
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

bool hears_births(const Storage& world) {
    return are_links_heard(world) || std::ranges::any_of(world.listeners.types(), [&world](TypeId type) {
               return world.listeners.listens_to(type, EventKind::add);
           });
}

/// Takes the handles of so many rows.
void start_batches(Storage& world, std::size_t rows) {
    const std::size_t reused = std::min(rows, world.entities.free_count());
    Staging::Batches batches{std::vector<Entity>(reused), world.entities.upcoming()[reused], rows};
    for (std::size_t row = 0; row < reused; ++row) {
        batches.reused[row] = world.entities.upcoming()[row];
    }
    world.entities.set_aside(rows);
    world.staging->batches = std::move(batches);
    world.staging->has_heard_batches = world.staging->has_heard_batches || hears_births(world);
}

/// Makes those of these rows the next to be given out.
void offer_handles(Storage& world, Staging::Batches& batches, std::size_t first, std::size_t rows) {
    batches.rows_on_offer = rows;
    world.entities.reserve_deaths(rows);
    for (std::size_t row = first + rows; row-- > first;) {
        world.entities.offer(batches[row]);
    }
}

/// The rows of a `spawn_many` that gives no handles need no slots, and each rank keeps one run of them.
void spawn_in_parts(Storage& world, const Bundle& bundle, std::size_t all, const RowMaker& maker) {
    Staging& staging = *world.staging;
    const auto start_of = [&](std::size_t rank) {
        return (all / staging.ranks * rank) + std::min(rank, all % staging.ranks);
    };
    const std::size_t first = start_of(staging.rank);
    const std::size_t count = start_of(staging.rank + 1) - first;
    ++staging.unfinished_calls;
    {
        const Storage::SoleFreeze freeze(world);
        maker.skip(0, first);
        maker.spawn(*staging.part, first, count, std::nullopt);
        maker.skip(first + count, all);
    }
    const std::uint64_t slot = world.entities.slot_count();
    const std::uint64_t number = number_of_key(staging.key_at(slot));
    const Archetype& home = *staging.part->bundles.find_or_add(bundle, *staging.part).home;
    for (std::size_t nth = 0; nth < count; ++nth) {
        key_in_row(*staging.part, home, home.size() - count + nth) = key_of_number(number + first + nth);
    }
    staging.add_stretch({slot, number + all - slot});
    std::ranges::for_each(bundle.types, [&staging](const TypeInfo* type) { staging.add_shared_type(*type); });
    staging.shared_rows += all;
    world.is_partial = true;
    --staging.unfinished_calls;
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

void spawn_in_batches(Storage& world, std::size_t items, std::size_t rows_each, std::span<const Entity> needed,
                      FunctionRef<void(std::size_t, std::size_t)> spawn) {
    const auto make_room = [&] {
        std::ranges::for_each(needed, [&world](Entity entity) { world.entities.remove_extra(entity.index, aged); });
        share_old_rows(world);
    };
    can_evict(world) ? make_room() : void();
    constexpr std::size_t fewest_items = 4;
    if (!can_evict(world) || items <= std::max(fewest_items, Staging::latest_rows / rows_each)) {
        spawn(0, items);
        return;
    }
    Staging& staging = *world.staging;
    start_batches(world, items * rows_each);
    const bool was_partial = std::exchange(world.is_partial, true);
    ++staging.unfinished_calls;
    const std::size_t usual = std::max(fewest_items, Staging::batch_rows / rows_each);
    const std::size_t step = staging.has_least_batches ? 1 : usual;
    for (std::size_t first = 0; first < items; first += step) {
        first % usual == 0 ? make_room() : void();
        const std::size_t count = std::min(step, items - first);
        offer_handles(world, *staging.batches, first * rows_each, count * rows_each);
        spawn(first, count);
    }
    staging.batches.reset();
    world.is_partial = was_partial || staging.has_shared_handles;
    --staging.unfinished_calls;
}

void spawn_rows(Storage& world, const Bundle& bundle, std::size_t all, std::optional<std::span<Entity>> ids,
                const RowMaker& maker) {
    if (world.staging == nullptr || world.is_frozen() || (ids && ids->size() != all)) {
        maker.spawn(world, 0, all, ids);
    } else if (!ids && can_go_to_parts(world, bundle.types, all)) {
        spawn_in_parts(world, bundle, all, maker);
    } else {
        spawn_in_batches(world, all, 1, {}, [&](std::size_t first, std::size_t count) {
            // As in one call, listeners find all the handles given, and otherwise they come last.
            const auto give_handles = [&](bool is_time) {
                for (std::size_t row = 0; ids && count != all && is_time && row < all; ++row) {
                    (*ids)[row] = (*world.staging->batches)[row];
                }
            };
            give_handles(first == 0 && is_heard(world, bundle.types));
            maker.spawn(world, first, count, count == all ? ids : std::nullopt);
            give_handles(first + count == all);
        });
    }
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
