#pragma once

// A small lookup in a plane or a slab touches one or two short runs. Its time would go to mispredicting how many rows
// and tiles there are, so this tests a fixed number of tiles, and leaves the hits as the bits of one word.

#include <shoal/spatial/detail/slot_tests.hpp>

#include <bit>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

class ShortRuns {
public:
    /// False if the lookup needs more of the layer than that. It gives `note` each run's buckets and first slot.
    template <std::size_t Dim>
    [[nodiscard]] bool test_layer(const Layer& layer, const SlotTest auto& test,
                                  const std::invocable<BucketRun, std::uint32_t> auto& note) noexcept {
        BucketRanges ranges;
        if (!layer.grid.find_plain_ranges(test.region(), ranges)) {
            return false;
        }
        const std::uint32_t more_y = ranges[1].length - 1;
        const std::uint32_t more_z = Dim == 3 ? ranges[2].length - 1 : 0;
        if (more_y + more_z > 1 || (layer.has_strays && layer.reaches_strays<Dim>(test.region()))) {
            return false;
        }
        const std::uint32_t width = layer.grid.axes[0].buckets;
        const std::uint32_t height = layer.grid.axes[1].buckets;
        const std::uint32_t first = (((ranges[2].first * height) + ranges[1].first) * width) + ranges[0].first;
        const std::uint32_t second = first + ((more_y + (more_z * height)) * width);
        const BucketRun low{first, first + ranges[0].length};
        const BucketRun high{second, second + (ranges[0].length * (more_y + more_z))};
        note(low, layer.first_slot + layer.slots_of(low).first);
        note(high, layer.first_slot + layer.slots_of(high).first);
        return test_run(layer, low, test, 0) && test_run(layer, high, test, 1);
    }

    [[nodiscard]] bool empty() const noexcept { return hits_ == 0; }
    /// The lowest slot that is left.
    [[nodiscard]] std::uint32_t pop() noexcept {
        const auto bit = static_cast<std::uint32_t>(std::countr_zero(hits_));
        hits_ &= hits_ - 1;
        return bit + (bit < bits_per_run ? starts_[0] : starts_[1] - bits_per_run);
    }

private:
    static constexpr std::uint32_t bits_per_run = 32;

    bool test_run(const Layer& layer, BucketRun buckets, const SlotTest auto& test, std::uint32_t index) noexcept {
        const SlotRun in_layer = layer.slots_of(buckets);
        const std::size_t tile = (layer.first_slot + in_layer.first) / tile_slots;
        const std::uint32_t skipped = (layer.first_slot + in_layer.first) % tile_slots;
        if (skipped + in_layer.size() > spare_tiles * tile_slots) [[unlikely]] {
            return false;
        }
        std::uint32_t passed = 0;
#pragma GCC unroll 4
        for (std::uint32_t i = 0; i < spare_tiles; ++i) {
            passed |= test_tile(test, tile + i) << (i * tile_slots);
            __asm__ volatile("" : "+r"(passed)); // Or g++ loads all the tiles first, and has to spill them.
        }
        starts_[index] = layer.first_slot + in_layer.first;
        hits_ |= std::uint64_t{(passed >> skipped) & ((1U << in_layer.size()) - 1)} << (index * bits_per_run);
        return true;
    }

    std::uint64_t hits_ = 0;
    std::array<std::uint32_t, 2> starts_{};
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
