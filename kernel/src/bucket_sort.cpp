// Two passes, since one scatter into a million buckets would miss the cache on every item and need a histogram that
// size per task. The first splits items by their keys' high bits into a few hundred bins; the second sorts each bin,
// whose counters fit in cache.

#include <shoal/kernel/detail/bucket_sort.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace shoal::detail {
namespace {

constexpr std::size_t most_bins = 256;
constexpr std::size_t items_per_bin = 4096;
constexpr std::size_t smallest_piece = 8192;
constexpr std::size_t most_pieces = 256;

} // namespace

void BucketSort::sort(std::span<const std::uint32_t> keys, std::size_t bucket_count, const LoopRunner& runner) {
    const std::size_t wanted_bins = std::clamp<std::size_t>(keys.size() / items_per_bin, 1, most_bins);
    const std::size_t buckets_per_bin = std::bit_ceil(divide_up(bucket_count, wanted_bins));
    const std::size_t bin_count = divide_up(bucket_count, buckets_per_bin);
    resize_for_overwrite(order_, keys.size());
    resize_for_overwrite(starts_, bucket_count + 1);

    split_into_bins(keys, bin_count, static_cast<unsigned>(std::countr_zero(buckets_per_bin)), runner);
    runner.run(bin_count, [&](std::size_t bin) {
        sort_bin(bin, bin * buckets_per_bin, std::min(bucket_count, (bin + 1) * buckets_per_bin));
    });
    starts_.back() = static_cast<std::uint32_t>(keys.size());
}

void BucketSort::split_into_bins(std::span<const std::uint32_t> keys, std::size_t bin_count, unsigned shift,
                                 const LoopRunner& runner) {
    const std::size_t piece_size = std::max(smallest_piece, divide_up(keys.size(), most_pieces));
    const std::size_t piece_count = divide_up(keys.size(), piece_size);
    resize_for_overwrite(binned_, keys.size());
    resize_for_overwrite(cursors_, piece_count * bin_count);
    resize_for_overwrite(bin_starts_, bin_count + 1);
    const auto cursors_of = [&](std::size_t first) { return &cursors_[first / piece_size * bin_count]; };
    const auto bin_of = [shift](std::uint32_t key) { return std::uint64_t{key} >> shift; };

    run_in_pieces(runner, keys.size(), piece_size, [&](std::size_t first, std::size_t last) {
        std::array<std::uint32_t, most_bins> counts{};
        for (const std::uint32_t key : keys.subspan(first, last - first)) {
            ++counts[bin_of(key)];
        }
        std::copy_n(counts.begin(), bin_count, cursors_of(first));
    });

    std::uint32_t position = 0;
    for (std::size_t bin = 0; bin < bin_count; ++bin) {
        bin_starts_[bin] = position;
        for (std::size_t piece = 0; piece < piece_count; ++piece) {
            position += std::exchange(cursors_[(piece * bin_count) + bin], position);
        }
    }
    bin_starts_.back() = position;

    run_in_pieces(runner, keys.size(), piece_size, [&](std::size_t first, std::size_t last) {
        std::array<std::uint32_t, most_bins> cursors{};
        std::copy_n(cursors_of(first), bin_count, cursors.begin());
        Item* const binned = binned_.data();
        auto index = static_cast<std::uint32_t>(first);
        for (const std::uint32_t key : keys.subspan(first, last - first)) {
            binned[cursors[bin_of(key)]++] = {key, index++};
        }
    });
}

void BucketSort::sort_bin(std::size_t bin, std::size_t first_bucket, std::size_t last_bucket) noexcept {
    const auto items = std::span(binned_).subspan(bin_starts_[bin], bin_starts_[bin + 1] - bin_starts_[bin]);
    std::uint32_t* const starts = starts_.data();
    std::uint32_t* const order = order_.data();
    std::fill(starts + first_bucket, starts + last_bucket, 0);
    for (const Item item : items) {
        ++starts[item.key];
    }
    std::uint32_t end = bin_starts_[bin];
    for (std::size_t bucket = first_bucket; bucket < last_bucket; ++bucket) {
        end += starts[bucket];
        starts[bucket] = end;
    }
    // Filling from the back keeps the order of equal keys, and leaves each counter at its bucket's start.
    for (std::size_t i = items.size(); i-- > 0;) {
        order[--starts[items[i].key]] = items[i].index;
    }
}

} // namespace shoal::detail
