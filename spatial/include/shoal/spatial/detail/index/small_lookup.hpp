#pragma once

// The path of a lookup that is no wider than a cell in a plane or a slab, which is most lookups in a game. It touches
// one or two short runs, and listing their tiles would take longer than testing them. So this tests a fixed number of
// tiles, and keeps the hits as the bits of one word.

#include <shoal/spatial/detail/index/slot_tests.hpp>

#include <bit>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

class SmallLookup {
public:
    /// Returns false if the lookup needs more of the layer than two short runs. It calls `note` with each run's buckets
    /// and first slot.
    template <std::size_t Dim>
    [[nodiscard]] bool test_layer(const Layer& layer, const SlotTest auto& test,
                                  const std::invocable<BucketRun, std::uint32_t> auto& note) noexcept {
        BucketRanges ranges;
        if (!layer.grid.find_plain_ranges(test.region(), ranges)) {
            return false;
        }
        const std::uint32_t more_y = ranges[1].length - 1;
        const std::uint32_t more_z = Dim == 3 ? ranges[2].length - 1 : 0;
        if (more_y + more_z > 1 || (layer.has_outliers && layer.reaches_outliers<Dim>(test.region()))) {
            return false;
        }
        const std::uint32_t width = layer.grid.axes[0].buckets;
        const std::uint32_t height = layer.grid.axes[1].buckets;
        const std::uint32_t first = (((ranges[2].first * height) + ranges[1].first) * width) + ranges[0].first;
        const std::uint32_t second = first + ((more_y + (more_z * height)) * width);
        const BucketRun low{first, first + ranges[0].length};
        const BucketRun high{second, second + (ranges[0].length * (more_y + more_z))};
        const std::array<SlotRun, 2> runs{layer.slots_of(low), layer.slots_of(high)};
        starts_ = {layer.first_slot + runs[0].first, layer.first_slot + runs[1].first};
        note(low, starts_[0]);
        note(high, starts_[1]);
        const std::array<std::uint32_t, 2> skipped{starts_[0] % tile_slots, starts_[1] % tile_slots};
        if (std::max(skipped[0] + runs[0].size(), skipped[1] + runs[1].size()) > slots_per_run) [[unlikely]] {
            return false;
        }
        const std::uint64_t passed = test_tiles_from(test, starts_[0] / tile_slots, starts_[1] / tile_slots);
        const auto hits_in = [&](std::uint32_t run) {
            return (passed >> ((run * slots_per_run) + skipped[run])) & ((std::uint64_t{1} << runs[run].size()) - 1);
        };
        hits_ = hits_in(0) | (hits_in(1) << bits_per_run);
        return true;
    }

    [[nodiscard]] bool empty() const noexcept { return hits_ == 0; }
    /// Removes and returns the lowest slot that is left.
    [[nodiscard]] std::uint32_t pop() noexcept {
        const auto bit = static_cast<std::uint32_t>(std::countr_zero(hits_));
        hits_ &= hits_ - 1;
        return bit + (bit < bits_per_run ? starts_[0] : starts_[1] - bits_per_run);
    }

private:
    static constexpr std::uint32_t bits_per_run = 32;
    static constexpr std::uint32_t slots_per_run = spare_tiles * tile_slots;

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
