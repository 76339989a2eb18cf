#include "row_mover.hpp"

#include "edits.hpp"

#include <shoal/kernel/detail/support/isa.hpp>

namespace shoal::detail {
namespace {

bool leaves_gap(const RowMove& move) noexcept { return move.from && move.from.archetype != move.to.archetype; }

} // namespace

inline RowMover::Traffic& RowMover::traffic_of(std::uint32_t archetype) {
    if (traffic_indices_[archetype] == not_found) [[unlikely]] {
        const auto size = static_cast<std::uint32_t>(storage_.archetypes[archetype].size());
        const auto index = static_cast<std::uint32_t>(traffic_.size());
        Traffic& added = traffic_.emplace_back();
        added.archetype = archetype;
        added.end = added.final_size = size;
        traffic_indices_[archetype] = index;
        return added;
    }
    return traffic_[traffic_indices_[archetype]];
}

bool RowMover::count() {
    for (const Traffic& traffic : traffic_) {
        traffic_indices_[traffic.archetype] = not_found;
    }
    traffic_.clear();
    traffic_indices_.resize(storage_.archetypes.size(), not_found);
    moves.for_each([this](RowMove& move) {
        if (move.from) {
            traffic_of(move.from.archetype).final_size -= leaves_gap(move) ? 1 : 0;
        }
        if (move.to.archetype == move.from.archetype) {
            move.to.row = move.from.row;
        } else if (move.to) {
            Traffic& traffic = traffic_of(move.to.archetype);
            move.to.row = traffic.end++;
            ++traffic.final_size;
        }
    });
    bool moves_resources = false;
    has_managed_cells_ = false;
    for (const Traffic& traffic : traffic_) {
        const Archetype& archetype = storage_.archetypes[traffic.archetype];
        const bool moves_rows = traffic.end != archetype.size() || traffic.final_size != archetype.size();
        moves_resources = moves_resources || (moves_rows && storage_.holds_resources(archetype));
        has_managed_cells_ = has_managed_cells_ || !archetype.is_trivial();
    }
    return moves_resources;
}

SHOAL_DETAIL_FLATTEN void RowMover::reserve() {
    std::uint32_t gaps = 0;
    for (Traffic& traffic : traffic_) {
        Archetype& archetype = storage_.archetypes[traffic.archetype];
        storage_.note_change_in(archetype); // Even making room may move rows.
        archetype.reserve(traffic.end - archetype.size());
        traffic.first_flag = gaps;
        gaps += traffic.end - traffic.final_size;
    }
    has_gaps_ = gaps != 0;
    if (has_gaps_) {
        is_gap_.assign(gaps + 1, 0);
        choose_fillers();
    }
}

/// The rows past an archetype's final size that are no gaps themselves fill the gaps below it, both in order.
void RowMover::choose_fillers() {
    const std::size_t spare_flag = is_gap_.size() - 1;
    moves.for_each([&](const RowMove& move) {
        if (leaves_gap(move)) {
            const Traffic& traffic = traffic_[traffic_indices_[move.from.archetype]];
            const std::uint32_t row = move.from.row;
            const std::size_t is_past =
                row >= traffic.final_size ? 1 : 0; // As a factor, since a branch is mispredicted.
            is_gap_[spare_flag +
                    (is_past * (std::size_t{traffic.first_flag} + row - traffic.final_size - spare_flag))] = 1;
        }
    });
    moves.for_each([this](RowMove& move) {
        Traffic* const traffic = leaves_gap(move) ? &traffic_[traffic_indices_[move.from.archetype]] : nullptr;
        if (traffic != nullptr && move.from.row < traffic->final_size) {
            while (is_gap_[traffic->first_flag + traffic->next_filler] != 0) {
                ++traffic->next_filler;
            }
            move.filler = traffic->final_size + traffic->next_filler++;
        }
    });
}

SHOAL_DETAIL_FLATTEN void RowMover::finish(const LoopRunner& runner) {
    const auto fill_trivial = [this](const RowMove& move) {
        if (move.filler != not_found) {
            const Archetype& archetype = storage_.archetypes[move.from.archetype];
            settle_in(storage_.entities, archetype.entity(move.filler), archetype, move.from.row);
            archetype.touch(move.from.row / block_rows);
            move_trivial_cells({archetype, move.filler}, {archetype, move.from.row});
        }
    };
    const auto fill_managed = [this](const RowMove& move) {
        if (move.filler != not_found && !storage_.archetypes[move.from.archetype].is_trivial()) {
            const Archetype& archetype = storage_.archetypes[move.from.archetype];
            move_managed_cells({archetype, move.filler}, {archetype, move.from.row});
        }
    };
    if (has_gaps_) {
        for_each(runner, fill_trivial, fill_managed);
    }
    for (const Traffic& traffic : traffic_) {
        Archetype& archetype = storage_.archetypes[traffic.archetype];
        storage_.archetypes.append_rows(archetype, traffic.end - archetype.size());
        archetype.set_size(traffic.final_size);
        storage_.note_change_in(archetype);
    }
}

void RowMover::free_memory() noexcept {
    moves = {};
    is_gap_ = std::vector<std::uint8_t>();
}

} // namespace shoal::detail
