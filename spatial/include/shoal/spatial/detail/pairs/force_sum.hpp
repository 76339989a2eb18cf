#pragma once

// Sums a pair force over half lists.

#include <shoal/spatial/detail/pairs/force_strip.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// One pass over half lists, which adds each pair's force to one end and takes it from the other.
template <class Real, std::size_t Dim>
struct ForceSum {
    using Point = std::array<Real, Dim>;

    /// `totals` gets each member's force. `sums` is room for those of the copies.
    void run(const ForceLaw<Real> auto& law, Buffer<Real>& sums, Buffer<Point>& totals,
             const LoopRunner& runner) const {
        resize_for_overwrite(sums, lists.copy_count() * numbers_per_tile);
        resize_for_overwrite(totals, points.size());
        runner.run(lists.partition_count(), [&](std::size_t index) {
            const PairPartition& partition = lists.partition(index);
            sum_partition(law, partition, &sums[partition.first_copy * numbers_per_tile]);
        });
        // A point that is not finite has no slot.
        if (table.slot_count() != points.size()) {
            run_in_pieces(runner, totals.size(), points_per_task, [&](std::size_t first, std::size_t last) {
                std::fill_n(&totals[first], last - first, Point{});
            });
        }
        run_in_pieces(runner, table.slot_count(), points_per_task, [&](std::size_t first, std::size_t last) {
            add_copies(sums.data(), first, last, totals.data());
        });
    }

    const HalfLists& lists;
    const PointTable<Real, Dim>& table;
    /// Where the members are now.
    std::span<const Point> points;
    double cutoff;

private:
    static constexpr std::size_t numbers_per_tile = tile_slots * HalfLists::numbers_per_place;
    static constexpr std::size_t copies_ahead = 4;

    [[nodiscard]] Buffer<Real> copy_points(const PairPartition& partition) const {
        Buffer<Real> by_place(partition.tiles.size() * numbers_per_tile);
        const std::span<const std::uint32_t> members = table.indices();
        const Point* const now = points.data();
        Real* to = by_place.data();
        for (const std::size_t tile : partition.tiles) {
            const std::size_t first = tile * tile_slots;
            Real* place = std::exchange(to, to + numbers_per_tile);
            const std::size_t used = std::min<std::size_t>(tile_slots, members.size() - first);
            for (const std::uint32_t member : members.subspan(first, used)) {
                std::memcpy(place, &now[member], sizeof(Point));
                place += HalfLists::numbers_per_place;
            }
        }
        return by_place;
    }

    SHOAL_DETAIL_FLATTEN void sum_partition(const ForceLaw<Real> auto& law, const PairPartition& partition,
                                            Real* sums) const {
        const Buffer<Real> by_place = copy_points(partition);
        std::fill_n(sums, by_place.size(), 0);
        ForceStrip<Real, Dim> strip(by_place.data(), sums, table.half_box(), cutoff);
        for (std::size_t own = 0; own < partition.own_slots; ++own) {
            strip.add(own * HalfLists::place_step<Real>, partition.near(own), law);
        }
        strip.flush(law);
    }

    void add_copies(const Real* sums, std::size_t first, std::size_t last, Point* totals) const noexcept {
        const std::span<const std::uint32_t> members = table.indices();
        for (; first < last; first += tile_slots) {
            std::array<Real, numbers_per_tile> tile{};
            for (const std::size_t copy : lists.copies_of(first / tile_slots)) {
                for (std::size_t i = 0; i < numbers_per_tile; ++i) {
                    tile[i] += sums[(copy * numbers_per_tile) + i];
                }
                // A partition's next copies are mostly those of the next tiles.
                const Real* ahead = sums + (std::min(copy + copies_ahead, lists.copy_count() - 1) * numbers_per_tile);
                for (std::size_t i = 0; i < numbers_per_tile; i += cache_line / sizeof(Real)) {
                    fetch_soon(ahead + i);
                }
            }
            for (std::size_t slot = first; slot < std::min(last, first + tile_slots); ++slot) {
                std::memcpy(&totals[members[slot]], &tile[(slot - first) * HalfLists::numbers_per_place],
                            sizeof(Point));
            }
        }
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
