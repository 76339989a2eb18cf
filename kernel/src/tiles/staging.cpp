#include "staging.hpp"

#include "storage/storage.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/detail/changes/spawn_many.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {

Entity Staging::key_of(Entity entity) const noexcept {
    const auto after = std::ranges::upper_bound(stretches, entity.index, {}, &Stretch::first_slot);
    return after == stretches.begin() ? entity : key_of_number(entity.index + (after - 1)->offset);
}

void Storage::note_partial_view() const {
    if (staging != nullptr) {
        staging->needs_all_rows = true;
    } else if (!tile->is_surveyed) {
        throw Error("a hook or a parameter looks through the whole world, and would see only one tile of it: use what "
                    "its event gives, or a total that a Reduce has made");
    }
}

SpawnShare::SpawnShare(Storage& world, const Bundle& bundle, std::size_t all, bool gives_handles)
    : target(&world), count(all), world_(world), all_(all) {
    // Handles and hooks need the rows in the world itself.
    const auto is_heard = [&world](const TypeInfo* type) { return world.listeners.listens_to(world.types.add(*type)); };
    if (world.staging == nullptr || world.staging->part == nullptr || gives_handles ||
        std::ranges::any_of(bundle.types, is_heard)) {
        return;
    }
    world.refuse_if_frozen("spawn");
    const Staging& staging = *world.staging;
    const auto start_of = [&](std::size_t rank) {
        return (all / staging.ranks * rank) + std::min<std::size_t>(rank, all % staging.ranks);
    };
    target = staging.part.get();
    first = start_of(staging.rank);
    count = start_of(staging.rank + 1) - first;
}

void SpawnShare::finish(FunctionRef<void(std::size_t, std::size_t)> make_unkept) const {
    if (target == &world_) {
        return;
    }
    make_unkept(first + count, all_);
    Staging& staging = *world_.staging;
    const std::uint64_t first_slot = target->entities.slot_count() - count;
    const std::uint64_t first_id = world_.entities.slot_count() + staging.shared_rows + first;
    target->staging->stretches.push_back({first_slot, first_id - first_slot});
    staging.shared_rows += all_;
    staging.stretches.push_back({world_.entities.slot_count(), staging.shared_rows});
    world_.is_partial = true;
}

} // namespace shoal::detail
