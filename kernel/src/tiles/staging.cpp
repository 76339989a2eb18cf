#include "staging.hpp"

#include "storage/storage.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/detail/changes/spawn_many.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

/// A shared handle's generation is this and the high bits of its row's number.
constexpr std::uint32_t first_shared_generation = 0xFFFF'FF00;
/// The ranks take turns to keep so many single spawns.
constexpr std::uint64_t spawns_per_turn = 256;

void make_part(const Storage& world) {
    world.staging->part = std::make_shared<Storage>(world.seed);
    world.staging->part->staging = std::make_shared<Staging>();
}

bool is_heard(Storage& world, std::span<const TypeInfo* const> types) {
    return std::ranges::any_of(types, [&world](const TypeInfo* type) {
        const TypeId id = world.add_type(*type);
        return world.listeners.listens_to(id, EventKind::add) || world.listeners.listens_to(id, EventKind::replace);
    });
}

void add_shared_types(Staging& staging, std::span<const TypeInfo* const> types) {
    for (const TypeInfo* type : types) {
        if (std::ranges::find(staging.shared_types, type) == staging.shared_types.end()) {
            staging.shared_types.push_back(type);
        }
    }
}

/// Of `all` new rows, the part has just got `count`, from the `first` on.
void add_shared_rows(Storage& world, std::size_t all, std::size_t first, std::size_t count) {
    Staging& staging = *world.staging;
    if (const std::uint64_t first_slot = staging.part->entities.slot_count() - count; count != 0) {
        const std::uint64_t first_number = world.entities.slot_count() + staging.shared_ids + first;
        staging.part->staging->add_stretch({first_slot, first_number - first_slot});
    }
    staging.shared_rows += all;
    staging.shared_ids += all;
    staging.add_stretch({world.entities.slot_count(), staging.shared_ids});
    world.is_partial = true;
}

/// Null if another rank has that row.
Entity find_in_part(const Storage& part, std::uint64_t number) noexcept {
    const std::vector<Staging::Stretch>& stretches = part.staging->stretches;
    const auto after = std::ranges::upper_bound(
        stretches, number, {}, [](const Staging::Stretch& stretch) { return stretch.first_slot + stretch.offset; });
    if (after == stretches.begin()) {
        return {};
    }
    const std::uint64_t slot = number - (after - 1)->offset;
    const std::uint64_t end = after != stretches.end() ? after->first_slot : part.entities.slot_count();
    return slot < end ? part.entities.entity_at(static_cast<std::uint32_t>(slot)) : Entity{};
}

} // namespace

Entity Staging::key_of(Entity entity) const noexcept {
    const auto after = std::ranges::upper_bound(stretches, entity.index, {}, &Stretch::first_slot);
    return after == stretches.begin() ? entity : key_of_number(entity.index + (after - 1)->offset);
}

bool Staging::is_shared(Entity entity) const noexcept {
    return has_shared_handles && entity.generation >= first_shared_generation;
}

void Staging::add_stretch(Stretch stretch) {
    if (!stretches.empty() && stretches.back().first_slot == stretch.first_slot) {
        stretches.back() = stretch;
    } else if (stretches.empty() || stretches.back().offset != stretch.offset) {
        stretches.push_back(stretch);
    }
}

std::array<std::size_t, 2> Staging::part_of(std::size_t rows) const noexcept {
    const auto start_of = [&](std::size_t nth) { return (rows / ranks * nth) + std::min(nth, rows % ranks); };
    return {start_of(rank), start_of(rank + 1)};
}

Staging*& populating() noexcept {
    static thread_local Staging* staging = nullptr;
    return staging;
}

void start_staging(Storage& world, std::uint32_t rank, std::uint32_t ranks, Sharing sharing) {
    note_tiles();
    world.staging = std::make_shared<Staging>();
    world.staging->rank = rank;
    world.staging->ranks = ranks;
    world.staging->sharing = sharing;
    sharing != Sharing::none ? make_part(world) : void();
}

bool has_had_deaths(const Storage& world) noexcept {
    for (std::uint32_t index = 0; index < world.entities.slot_count(); ++index) {
        if (world.entities.entity_at(index).generation != 1) {
            return true;
        }
    }
    return false;
}

void Storage::note_partial_view() const {
    if (staging != nullptr) {
        staging->needs_all_rows = true;
    } else if (!tile->is_surveyed) {
        throw Error("a hook or a parameter looks through the whole world, and would see only one tile of it: use what "
                    "its event gives, or a total that a Reduce has made");
    }
}

Entity shared_handle(std::uint64_t number) noexcept {
    return {static_cast<std::uint32_t>(number), first_shared_generation + static_cast<std::uint32_t>(number >> 32U)};
}

Entity key_of_shared(Entity handle) noexcept {
    return key_of_number(bits_of({handle.index, handle.generation - first_shared_generation}));
}

void note_use_of_handle() noexcept {
    if (Staging* const staging = populating(); staging != nullptr && staging->has_shared_handles) {
        staging->needs_handles = true;
    }
}

bool can_share(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows, Unshared for_handles) {
    Staging& staging = *world.staging;
    Unshared cause = for_handles;
    if (staging.sharing == Sharing::none) {
        cause = Unshared::looked_through;
    } else if (is_heard(world, types)) {
        cause = Unshared::heard;
    } else if (cause == Unshared::other || (cause == Unshared::handles_used && staging.sharing == Sharing::all)) {
        world.refuse_if_frozen("spawn");
        rows != 0 ? add_shared_types(staging, types) : void();
        return true;
    }
    staging.common_rows[static_cast<std::size_t>(cause)] += rows;
    return false;
}

[[gnu::noinline]] Entity share_spawn(Storage& world, const Bundle& bundle, std::byte* values) {
    Staging& staging = *world.staging;
    const std::uint64_t nth = staging.single_spawns++;
    if (nth < Staging::common_handles || staging.is_vacated ||
        !can_share(world, bundle.types, 1, Unshared::handles_used)) {
        return {};
    }
    const Entity handle = shared_handle(world.entities.slot_count() + staging.shared_ids);
    const bool is_own = nth / spawns_per_turn % staging.ranks == staging.rank;
    if (is_own) {
        spawn(*staging.part, bundle, values);
    }
    add_shared_rows(world, 1, 0, is_own ? 1 : 0);
    staging.has_shared_handles = true;
    return handle;
}

[[gnu::noinline]] bool share_insert(Storage& world, Entity entity, const Bundle& bundle, std::byte* values) {
    Staging& staging = *world.staging;
    if (!staging.is_shared(entity) || is_heard(world, bundle.types)) {
        return false;
    }
    add_shared_types(staging, bundle.types);
    if (const Entity own = find_in_part(*staging.part, number_of_key(key_of_shared(entity)))) {
        insert(*staging.part, own, bundle, values);
    }
    return true;
}

void forget_shared_rows(Storage& world) {
    if (world.staging == nullptr) {
        return;
    }
    Staging& staging = *world.staging;
    const auto hears_deaths = [&](TypeId type) {
        const auto is_it = [&](const TypeInfo* shared) { return same_type(*shared, world.types[type]); };
        return world.listeners.listens_to(type, EventKind::remove) &&
               (world.has_as_component(type) || std::ranges::any_of(staging.shared_types, is_it));
    };
    if (staging.shared_ids != 0 &&
        (has_had_deaths(world) || std::ranges::any_of(world.listeners.types(), hears_deaths))) {
        staging.needs_all_rows = true;
    }
    staging.part != nullptr ? make_part(world) : void();
    staging.shared_rows = 0;
    staging.is_vacated = true;
    world.is_partial = false;
}

SpawnShare::SpawnShare(Storage& world, const Bundle& bundle, std::size_t all, bool gives_handles)
    : target(&world), count(all), world_(world), all_(all) {
    if (world.staging != nullptr &&
        can_share(world, bundle.types, all, gives_handles ? Unshared::handles_asked_for : Unshared::other)) {
        const auto [start, end] = world.staging->part_of(all);
        target = world.staging->part.get();
        first = start;
        count = end - start;
    }
}

void SpawnShare::finish(FunctionRef<void(std::size_t, std::size_t)> make_unkept) const {
    if (target != &world_) {
        make_unkept(first + count, all_);
        add_shared_rows(world_, all_, first, count);
    }
}

} // namespace shoal::detail
