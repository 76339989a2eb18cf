#pragma once

// Lists that hold each pair once, at its lower slot. A pair's term goes to both of its ends, which two tasks must not
// do to one point. So the slots are cut into partitions by their number alone, and each partition adds into its own
// copy of the tiles that it reaches. A tile's copies are then added up in the order of their partitions, whichever
// thread made them.

#include <shoal/spatial/detail/pairs/half_lister.hpp>

#include <vector>

namespace shoal::detail {

/// Its copies of `tiles` lie end to end, and a place is the byte at which a slot's numbers start in them.
struct PairPartition {
    /// The places near one of the partition's own slots. A vector's worth can be read past their end.
    [[nodiscard]] Slots near(std::size_t own) const noexcept {
        return {others.data() + starts[own], starts[own + 1] - starts[own]};
    }

    /// Its own come first, so its own slots are the first places.
    Buffer<std::uint32_t> tiles;
    Buffer<std::uint32_t> others;
    /// Where each own slot's list starts in `others`, and where the last ends.
    Buffer<std::size_t> starts;
    std::size_t first_slot = 0;
    std::size_t own_slots = 0;
    /// Where its copies start among those of all partitions.
    std::size_t first_copy = 0;
};

class HalfLists {
public:
    /// A place has room for a point, and is aligned for two of its numbers.
    static constexpr std::size_t numbers_per_place = 4;
    template <class Real>
    static constexpr std::uint32_t place_step = numbers_per_place * sizeof(Real);

    /// `Isa` keeps the linker from mixing up the builds for different instruction sets.
    template <class Isa, class Real, std::size_t Dim>
    void build(const PointTable<Real, Dim>& table, Real reach, const LoopRunner& runner) {
        check_reach(reach, reach * reach);
        cut_into_partitions(table.slot_count());
        runner.run(partitions_.size(), [&](std::size_t index) {
            PairPartition& partition = partitions_[index];
            TileNumbers numbers(partition.tiles, place_step<Real>);
            const SlotRun own = start_lists(partition, numbers);
            HalfLister<Real, Dim>(table, reach, numbers, partition.others).list(own, &partition.starts[1]);
        });
        sort_copies(table.slot_count(), runner);
    }

    [[nodiscard]] std::size_t partition_count() const noexcept { return partitions_.size(); }
    [[nodiscard]] const PairPartition& partition(std::size_t index) const noexcept { return partitions_[index]; }
    [[nodiscard]] std::size_t copy_count() const noexcept { return copied_tiles_.size(); }
    /// In the order of their partitions. There is at least one.
    [[nodiscard]] std::span<const std::uint32_t> copies_of(std::size_t tile) const noexcept {
        const std::uint32_t* start = &copies_.starts()[tile];
        return copies_.order().subspan(start[0], start[1] - start[0]);
    }

private:
    /// `square` is as the position's type has it.
    static void check_reach(double reach, double square);
    void cut_into_partitions(std::size_t slots);
    /// Numbers the partition's own tiles, and returns its own slots.
    static SlotRun start_lists(PairPartition& partition, TileNumbers& numbers);
    void sort_copies(std::size_t slots, const LoopRunner& runner);

    std::vector<PairPartition> partitions_;
    Buffer<std::uint32_t> copied_tiles_;
    BucketSort copies_;
};

} // namespace shoal::detail
