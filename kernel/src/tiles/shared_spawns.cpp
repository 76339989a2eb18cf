#include "shared_spawns.hpp"

#include "shared_rows.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/detail/changes/spawn_many.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

bool hears_births(const Storage& world) {
    return are_links_heard(world) || std::ranges::any_of(world.listeners.types(), [&world](TypeId type) {
               return world.listeners.listens_to(type, EventKind::add);
           });
}

/// Takes the handles of so many rows.
Staging::Batches& start_batches(Storage& world, std::size_t rows) {
    const std::size_t reused = std::min(rows, world.entities.free_count());
    Staging::Batches batches{std::vector<Entity>(reused), world.entities.upcoming()[reused], rows};
    for (std::size_t row = 0; row < reused; ++row) {
        batches.reused[row] = world.entities.upcoming()[row];
    }
    world.entities.set_aside(rows);
    world.staging->has_heard_batches = world.staging->has_heard_batches || hears_births(world);
    return world.staging->batches.emplace(std::move(batches));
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
    Staging::Batches& batches = start_batches(world, items * rows_each);
    const bool was_partial = std::exchange(world.is_partial, true);
    ++staging.unfinished_calls;
    const std::size_t usual = std::max(fewest_items, Staging::batch_rows / rows_each);
    const std::size_t step = staging.has_least_batches ? 1 : usual;
    for (std::size_t first = 0; first < items; first += step) {
        first % usual == 0 ? make_room() : void();
        const std::size_t count = std::min(step, items - first);
        offer_handles(world, batches, first * rows_each, count * rows_each);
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

} // namespace shoal::detail
