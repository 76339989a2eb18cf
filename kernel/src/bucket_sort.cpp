#include <shoal/kernel/detail/bucket_sort.hpp>

#include <bit>
#include <utility>

namespace shoal::detail {
namespace {

constexpr std::size_t items_per_bin = 4096;
constexpr std::size_t smallest_piece = 8192;
constexpr std::size_t most_pieces = 128;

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
    const std::size_t wanted_bins = std::clamp<std::size_t>(keys.size() / items_per_bin, 1, most_bins);
    const std::size_t buckets_per_bin = std::bit_ceil(divide_up(bucket_count, wanted_bins));
    const Bins bins{divide_up(bucket_count, buckets_per_bin), static_cast<unsigned>(std::countr_zero(buckets_per_bin)),
                    std::max(smallest_piece, divide_up(keys.size(), most_pieces))};
    resize_for_overwrite(order_, keys.size());
    resize_for_overwrite(starts_, bucket_count + 1);
    resize_for_overwrite(binned_, (keys.size() * item_size) + fetch_ahead);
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
    std::uint32_t position = 0;
    for (std::size_t bin = 0; bin < bins.count; ++bin) {
        bin_starts_[bin] = position;
        for (std::size_t piece = 0; piece < piece_count; ++piece) {
            position += std::exchange(cursors_[(piece * bins.count) + bin], position);
        }
    }
    return bins;
}

} // namespace shoal::detail
