#include <shoal/kernel/detail/support/bucket_sort.hpp>

#include <bit>
#include <numeric>
#include <utility>

namespace shoal::detail {
namespace {

constexpr std::size_t smallest_piece = 8192;
constexpr std::size_t most_pieces = 128;
/// With fewer, each key would wait for the counter that the one before has just moved.
constexpr std::size_t fewest_bins = 4;

/// A bin has up to twice as many. Nearly sorted keys are slow in small bins, since they flit between two counters. But
/// a sort that waits on memory needs room in the second-level cache for the next bin too.
constexpr std::size_t items_per_bin(std::size_t all_bytes) noexcept {
    return all_bytes > (std::size_t{12} << 20U) ? 2048 : 4096;
}

struct NoCargo {
    struct Nothing {};

    static Nothing get(std::size_t /*index*/) noexcept { return {}; }
    static void put(std::size_t /*position*/, Nothing /*value*/, std::uint32_t /*index*/) noexcept {}
};

} // namespace

void BucketSort::sort(std::span<const std::uint32_t> keys, std::size_t bucket_count, const LoopRunner& runner) {
    sort(keys, bucket_count, runner, NoCargo{});
}

BucketSort::Bins BucketSort::plan(std::span<const std::uint32_t> keys, std::size_t bucket_count, std::size_t item_size,
                                  const LoopRunner& runner) {
    const std::size_t bytes = keys.size() * item_size;
    const std::size_t full_bins = keys.size() / items_per_bin(bytes);
    const std::size_t wanted_bins = full_bins < fewest_bins ? 1 : std::min(full_bins, most_bins);
    const std::size_t buckets_per_bin = std::bit_ceil(divide_up(bucket_count, wanted_bins));
    const Bins bins{divide_up(bucket_count, buckets_per_bin), static_cast<unsigned>(std::countr_zero(buckets_per_bin)),
                    std::max(smallest_piece, divide_up(keys.size(), most_pieces))};
    resize_for_overwrite(order_, keys.size());
    resize_for_overwrite(starts_, bucket_count + 1);
    resize_for_overwrite(binned_, bytes + fetch_ahead);
    resize_for_overwrite(bin_starts_, bins.count + 1);
    bin_starts_.front() = 0;
    starts_.back() = bin_starts_.back() = static_cast<std::uint32_t>(keys.size());
    if (bins.count == 1) {
        return bins; // Counting would only make each key wait for the one before.
    }

    const std::size_t piece_count = divide_up(keys.size(), bins.piece_size);
    resize_for_overwrite(cursors_, piece_count * bins.count);
    run_in_pieces(runner, keys.size(), bins.piece_size, [&](std::size_t first, std::size_t last) {
        std::array<std::uint32_t, most_bins> counts{};
        for (const std::uint64_t key : keys.subspan(first, last - first)) {
            ++counts[key >> bins.shift];
        }
        std::copy_n(counts.begin(), bins.count, &cursors_[first / bins.piece_size * bins.count]);
    });
    // This part is serial, so it goes a piece at a time, in vectors. A cursor counts from the start of its bin.
    std::array<std::uint32_t, most_bins> totals{};
    for (std::size_t piece = 0; piece < piece_count; ++piece) {
        std::uint32_t* const cursors = &cursors_[piece * bins.count];
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            totals[bin] += std::exchange(cursors[bin], totals[bin]);
        }
    }
    std::partial_sum(totals.begin(), totals.begin() + bins.count, bin_starts_.begin() + 1);
    return bins;
}

} // namespace shoal::detail
