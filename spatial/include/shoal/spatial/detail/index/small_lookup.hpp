#pragma once

// The path of a lookup that is no wider than a cell in a plane or a slab, which is most lookups in a game. It touches
// one or two short runs, and listing their tiles would take longer than testing them. So this tests a fixed number of
// tiles, and keeps the hits as the bits of one word.

#include <shoal/spatial/detail/index/slot_tests.hpp>
#include <shoal/spatial/detail/index/two_runs.hpp>

#include <bit>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

class SmallLookup {
public:
    static constexpr std::uint32_t most_hits = 2 * TwoRuns::longest;

    /// Returns false if the lookup needs more of the layer than two short runs. It calls `note` with each run's buckets
    /// and first slot.
    template <std::size_t Dim>
    [[nodiscard]] bool test_layer(const Layer& layer, const SlotTest auto& test,
                                  const std::invocable<BucketRun, std::uint32_t> auto& note) noexcept {
        BucketRanges ranges;
        if (!layer.grid.find_plain_ranges(test.region(), ranges)) {
            return false;
        }
        const std::array<std::uint32_t, 3> firsts{ranges[0].first, ranges[1].first, ranges[2].first};
        const std::array<std::uint32_t, 3> lengths{ranges[0].length, ranges[1].length, Dim == 3 ? ranges[2].length : 1};
        if (!are_two_rows(lengths) || (layer.has_outliers && layer.reaches_outliers<Dim>(test.region()))) {
            return false;
        }
        const auto [low, high] = two_rows(layer.grid, firsts, lengths);
        const TwoRuns runs = two_runs(layer, low, high);
        note(low, runs.starts[0]);
        note(high, runs.starts[1]);
        if (!runs.are_short()) [[unlikely]] {
            return false;
        }
        starts_ = runs.starts;
        hits_ = hits_in(runs, test);
        return true;
    }

    [[nodiscard]] bool empty() const noexcept { return hits_ == 0; }
    /// Removes and returns the lowest slot that is left.
    [[nodiscard]] std::uint32_t pop() noexcept {
        const auto bit = static_cast<std::uint32_t>(std::countr_zero(hits_));
        hits_ &= hits_ - 1;
        return slot_at(bit, starts_);
    }

    /// Returns a bit for each slot of short runs that passes.
    [[nodiscard]] static std::uint64_t hits_in(const TwoRuns& runs, const SlotTest auto& test) noexcept {
        const std::uint64_t passed = test_tiles_from(test, runs.starts[0] / tile_slots, runs.starts[1] / tile_slots);
        const auto in_run = [&](std::uint32_t run) {
            return (passed >> ((run * slots_per_run) + (runs.starts[run] % tile_slots))) &
                   ((std::uint64_t{1} << runs.sizes[run]) - 1);
        };
        return in_run(0) | (in_run(1) << bits_per_run);
    }
    [[nodiscard]] static std::uint32_t slot_at(std::uint32_t bit, std::array<std::uint32_t, 2> starts) noexcept {
        return bit + (bit < bits_per_run ? starts[0] : starts[1] - bits_per_run);
    }

private:
    static constexpr std::uint32_t bits_per_run = 32;
    static constexpr std::uint32_t slots_per_run = TwoRuns::longest;

    /// A bit for each slot of the runs that start in two tiles, end to end.
    template <SlotTest Test>
    static std::uint64_t test_tiles_from(const Test& test, std::size_t first, std::size_t second) noexcept {
        constexpr std::size_t count = tiles_per_step<Test>;
        std::uint64_t passed = 0;
#pragma GCC unroll 6
        for (std::size_t i = 0; i < std::size_t{2} * spare_tiles; i += count) {
            TileStep<count> step;
            for (std::size_t nth = i; nth < i + count; ++nth) {
                step[nth - i] = nth < spare_tiles ? first + nth : second + nth - spare_tiles;
            }
            passed |= std::uint64_t{test_step(test, step)} << (i * tile_slots);
            __asm__ volatile("" : "+r"(passed)); // Or g++ loads all the tiles first, and has to spill them.
        }
        return passed;
    }

    std::uint64_t hits_ = 0;
    std::array<std::uint32_t, 2> starts_{};
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
