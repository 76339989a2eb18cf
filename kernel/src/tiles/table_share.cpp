#include "table_share.hpp"

#include "tile_state.hpp"

#include <algorithm>

namespace shoal::detail {

TableShare::TableShare(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows, bool has_references)
    : target(&world), batch(rows), world_(world), rows_(rows), first_slot_(world.entities.slot_count()) {
    Staging* const staging = world.staging.get();
    if (staging == nullptr) {
        return;
    }
    world.refuse_if_frozen("spawn");
    // A table that replaces the population comes last, so nothing uses its handles.
    if ((staging->sharing == Sharing::all || staging->vacated_slots != 0) && can_go_to_parts(world, types, rows)) {
        std::ranges::for_each(types, [staging](const TypeInfo* type) { staging->add_shared_type(*type); });
        target = staging->part.get();
        rank = staging->rank;
        ranks = staging->ranks;
        batch = kept_rows();
    } else if (can_evict(world) && !has_references) {
        batch = std::min<std::size_t>(rows, Staging::batch_rows);
        staging->unfinished_calls += batch != rows ? 1 : 0;
    } else if (can_evict(world) && rows > Staging::latest_rows && is_heard(world, types)) {
        throw_need(world, Need::heard_table);
    } else {
        staging->note_common_rows(rows);
    }
}

bool TableShare::keeps(std::size_t row) const noexcept {
    return ranks == 1 || world_.staging->holds(handle_of(row).index);
}

std::size_t TableShare::kept_rows() const noexcept {
    const auto below = [this](std::size_t slot) {
        constexpr std::size_t turn = Staging::slots_per_turn;
        return (slot / (turn * ranks) * turn) + std::clamp(slot % (turn * ranks), rank * turn, (rank + 1) * turn);
    };
    return below(first_slot_ + rows_) - below(first_slot_);
}

Entity TableShare::handle_of(std::size_t row) const noexcept {
    return {static_cast<std::uint32_t>(first_slot_ + row), 1};
}

void TableShare::finish(std::span<const Entity> spawned) const {
    Staging* const staging = world_.staging.get();
    if (!is_shared()) {
        if (batch != rows_) {
            --staging->unfinished_calls;
        }
        return;
    }
    world_.entities.set_aside(rows_);
    for (std::size_t row = 0, kept = 0; row < rows_; ++row) {
        if (keeps(row)) {
            const Entity entity = spawned[kept++];
            const Location place = target->entities.location_at(entity.index);
            key_in_row(*target, target->archetypes[place.archetype], place.row) = key_of(row);
            staging->hold(handle_of(row).index, entity);
        }
    }
    staging->shared_rows += rows_;
    staging->has_shared_handles = staging->has_shared_handles || staging->vacated_slots == 0;
    world_.is_partial = true;
}

} // namespace shoal::detail
