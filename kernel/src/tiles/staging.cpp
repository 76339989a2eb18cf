#include "staging.hpp"

#include "tile_state.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

void make_part(const Storage& world) {
    Staging& staging = *world.staging;
    staging.part = std::make_shared<Storage>(world.seed);
    make_tile(*staging.part, 0, 0, 1);
    staging.part->tile->takes_spawns = true;
    staging.held_rows = {};
    staging.held_links = {};
    staging.shared_rows = 0;
    staging.logged_links = 0;
}

struct RunAgain {};

bool is_removal_heard(const Storage& world, const TypeInfo* type) {
    const TypeId id = world.types.find(*type);
    return world.listeners.listens_to(id, EventKind::remove);
}

} // namespace

Entity Staging::Batches::operator[](std::size_t row) const noexcept {
    return row < reused.size()
               ? reused[row]
               : Entity{static_cast<std::uint32_t>(first_new.index + row - reused.size()), first_new.generation};
}

Entity Staging::key_at(std::uint64_t slot, std::uint32_t generation) const noexcept {
    const auto after = std::ranges::upper_bound(stretches, slot, {}, &Stretch::first_slot);
    const std::uint64_t number = slot + (after != stretches.begin() ? (after - 1)->offset : 0);
    return generation != 0 ? key_of_number(number + (std::uint64_t{generation - 1} << 32U)) : Entity{};
}

void Staging::add_stretch(Stretch stretch) {
    if (!stretches.empty() && stretches.back().first_slot == stretch.first_slot) {
        stretches.pop_back();
    }
    stretches.push_back(stretch);
}

void Staging::hold(std::uint32_t slot, Entity row) {
    held_rows.reserve(slot);
    held_rows[slot] = row;
}

void Staging::add_shared_type(const TypeInfo& type) {
    if (std::ranges::find(shared_types, &type) == shared_types.end()) {
        shared_types.push_back(&type);
    }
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

void Storage::note_partial_view(std::span<const TypeInfo* const> required) const {
    if (staging != nullptr) {
        const auto may_be_shared = [this](const TypeInfo* type) {
            return staging->batches || std::ranges::any_of(staging->shared_types, [type](const TypeInfo* shared) {
                       return same_type(*shared, *type);
                   });
        };
        std::ranges::all_of(required, may_be_shared) ? throw_need(*this, Need::all_rows) : void();
        return;
    }
    if (!tile->is_surveyed) {
        throw Error("a hook, a parameter or a view's adjust looks through the whole world, and would see only one tile "
                    "of it: use what its event gives, or a total that a Reduce has made");
    }
}

void throw_need(const Storage& world, Need need) {
    world.staging->note(need);
    throw RunAgain(); // NOLINT(bugprone-std-exception-baseclass): a caller's catch must not stop it.
}

bool is_heard(Storage& world, std::span<const TypeInfo* const> types) {
    return std::ranges::any_of(types, [&world](const TypeInfo* type) {
        const TypeId id = world.add_type(*type);
        return world.listeners.listens_to(id, EventKind::add) || world.listeners.listens_to(id, EventKind::replace);
    });
}

bool are_links_heard(const Storage& world) noexcept {
    return world.listeners.count_for(world.child_of) > (world.listeners.hides_prefabs ? 1U : 0U);
}

bool hears_shared_deaths(const Storage& world) {
    const Staging& staging = *world.staging;
    return std::ranges::any_of(staging.shared_types, [&world](const TypeInfo* type) {
        return is_removal_heard(world, type) || world.removal_logs.find(world.types.find(*type)) != nullptr;
    });
}

bool can_go_to_parts(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows) {
    // Their ids must follow each other, which those of reused slots don't.
    return world.staging->sharing != Sharing::none && world.unfinished_changes == 0 && rows > Staging::latest_rows &&
           world.entities.free_count() == 0 && world.entities.upcoming()[0].generation == 1 && !is_heard(world, types);
}

Entity upcoming_key(const Storage& world, std::size_t nth) noexcept {
    const Staging& staging = *world.staging;
    // A listener comes after the rows of its call.
    if (staging.batches && world.unfinished_changes == 0) {
        if (nth < staging.batches->rows) {
            return staging.key_of((*staging.batches)[nth]);
        }
        nth = nth - staging.batches->rows + staging.batches->rows_on_offer;
    }
    const Entity handle = world.entities.upcoming()[nth];
    const std::size_t free = world.entities.free_count();
    return staging.key_at(nth < free ? handle.index : world.entities.slot_count() + nth - free, handle.generation);
}

std::uint64_t end_of_numbers(const Storage& world, const Staging& staging) {
    const EntityAllocator& entities = world.entities;
    const std::uint64_t slots = std::max(staging.vacated_ids, number_of_key(staging.key_at(entities.slot_count())));
    std::uint64_t reborn = 0;
    for (std::uint32_t index = 0; index < entities.slot_count(); ++index) {
        if (const Entity last = entities.entity_at(index);
            last.generation > 1 && (index >= staging.vacated_slots || entities.is_alive(last))) {
            reborn = std::max(reborn, number_of_key(staging.key_of(last)) + 1);
        }
    }
    if (reborn != 0 && slots > UINT32_MAX) {
        throw Error("a populate that despawns can make at most 2^32 entities: leave that to a system that runs once");
    }
    return std::max(slots, reborn);
}

void forget_shared_rows(Storage& world) {
    if (world.staging == nullptr) {
        return;
    }
    world.staging->note_common_rows(world.entities.alive_count());
    if (!world.is_partial) {
        return;
    }
    const auto is_heard_leaving = [&world](const TypeInfo* type) { return is_removal_heard(world, type); };
    if (std::ranges::any_of(world.staging->shared_types, is_heard_leaving) ||
        (world.staging->logged_links != 0 && world.listeners.listens_to(world.child_of, EventKind::unrelate))) {
        throw_need(world, Need::heard_table);
    }
    make_part(world);
    world.is_partial = false;
}

void renew_ids(Storage& world) {
    if (world.staging == nullptr || world.staging->sharing == Sharing::none) {
        world.entities.renew_free_slots();
        return;
    }
    // Not all of the free ids have slots, so new slots stand for them.
    Staging& staging = *world.staging;
    std::vector<std::uint64_t> taken;
    for (const Archetype* archetype : world.archetypes.in_storage_order()) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            taken.push_back(number_of_key(staging.key_at(archetype->entity(row).index)));
        }
    }
    std::ranges::sort(taken);
    const std::uint64_t slots = world.entities.slot_count();
    staging.vacated_slots = slots;
    staging.vacated_ids = number_of_key(staging.key_at(slots));
    staging.add_stretch({slots, 0 - slots});
    for (std::uint64_t nth = 0; nth < taken.size(); ++nth) {
        staging.add_stretch({slots + taken[nth] - nth, nth + 1 - slots});
    }
    world.entities.retire_free_slots();
    world.is_partial = true;
}

} // namespace shoal::detail
