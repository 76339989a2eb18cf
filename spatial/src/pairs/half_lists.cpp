#include "index/option_checks.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/pairs/half_lists.hpp>

namespace shoal::detail {

// An infinite offset would spoil the sums even at a strength of 0.
void HalfLists::check_reach(double reach, double square) {
    check_option(std::isfinite(square), "the cutoff plus the skin", reach,
                 "small enough that its square is finite in the position's type, for NeighborForce");
}

void HalfLists::cut_into_partitions(std::size_t slots) {
    // Larger partitions copy fewer tiles, but leave fewer tasks.
    const std::size_t size = std::clamp<std::size_t>(std::bit_floor(slots / 256), 1024, 8192);
    partitions_.resize(divide_up(slots, size));
    for (std::size_t first = 0; first < slots; first += size) {
        partitions_[first / size].first_slot = first;
        partitions_[first / size].own_slots = std::min(size, slots - first);
    }
}

SlotRun HalfLists::start_lists(PairPartition& partition, TileNumbers& numbers) {
    const SlotRun own{static_cast<std::uint32_t>(partition.first_slot),
                      static_cast<std::uint32_t>(partition.first_slot + partition.own_slots)};
    for (std::uint32_t slot = own.first; slot < own.end; slot += tile_slots) {
        numbers.of(slot / tile_slots);
    }
    resize_for_overwrite(partition.starts, partition.own_slots + 1);
    partition.starts[0] = 0;
    return own;
}

void HalfLists::sort_copies(std::size_t slots, const LoopRunner& runner) {
    std::size_t copies = 0;
    std::size_t most_tiles = 0;
    for (PairPartition& partition : partitions_) {
        most_tiles = std::max(most_tiles, partition.tiles.size());
        partition.first_copy = std::exchange(copies, copies + partition.tiles.size());
    }
    // Floats share the limit of doubles.
    if (std::max(copies, most_tiles * tile_slots * place_step<double>) >= UINT32_MAX) {
        throw Error("a neighbour list has too many pairs for NeighborForce: shorten the cutoff or the skin");
    }
    resize_for_overwrite(copied_tiles_, copies);
    runner.run(partitions_.size(), [this](std::size_t index) {
        std::ranges::copy(partitions_[index].tiles, &copied_tiles_[partitions_[index].first_copy]);
    });
    copies_.sort(copied_tiles_, divide_up(slots, tile_slots), runner);
}

} // namespace shoal::detail
