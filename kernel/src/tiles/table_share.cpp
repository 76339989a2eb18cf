#include "table_share.hpp"

#include "storage/storage.hpp"

#include <algorithm>

namespace shoal::detail {

TableShare::TableShare(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows)
    : target(&world), count(rows), world_(world), rows_(rows) {
    Staging* const staging = world.staging.get();
    if (staging == nullptr || (!staging->is_vacated && rows <= Staging::common_handles)) {
        return;
    }
    // A table that replaces the population comes last, and gives out no handles.
    if (!can_share(world, types, rows, staging->is_vacated ? Unshared::other : Unshared::handles_used)) {
        staging->needs_all_rows = staging->needs_all_rows || (staging->is_vacated && staging->shared_ids != 0);
        return;
    }
    const auto [start, end] = staging->part_of(rows);
    target = staging->part.get();
    first = start;
    count = end - start;
    rank = staging->rank;
    ranks = staging->ranks;
    first_number_ = staging->is_vacated ? 0 : world.entities.slot_count() + staging->shared_ids;
    for (std::uint32_t index = 0; staging->is_vacated && index < world.entities.slot_count(); ++index) {
        if (world.entities.is_alive(world.entities.entity_at(index))) {
            free_below_.push_back(number_of_key(staging->key_of({index, 1})) - free_below_.size());
        }
    }
}

std::uint64_t TableShare::number_of(std::size_t row) const noexcept {
    return first_number_ + row +
           static_cast<std::uint64_t>(std::ranges::upper_bound(free_below_, row) - free_below_.begin());
}

void TableShare::finish() const {
    if (!is_shared() || rows_ == 0) {
        return;
    }
    Staging& staging = *world_.staging;
    for (std::uint64_t row = first, slot = target->entities.slot_count() - count; row < first + count; ++row, ++slot) {
        target->staging->add_stretch({slot, number_of(row) - slot});
    }
    const std::uint64_t slots = world_.entities.slot_count();
    staging.shared_rows += rows_;
    staging.shared_ids = std::max(slots + staging.shared_ids, number_of(rows_ - 1) + 1) - slots;
    staging.add_stretch({slots, staging.shared_ids});
    staging.has_shared_handles = staging.has_shared_handles || !staging.is_vacated;
    world_.is_partial = true;
}

} // namespace shoal::detail
