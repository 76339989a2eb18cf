#pragma once

// The sort takes two passes, since one scatter into a million buckets would miss the cache on every item and need a
// histogram that size per task. The first splits items by their keys' high bits into a few hundred bins; the second
// sorts each bin, which fits in cache.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <span>

namespace shoal::detail {

/// Values that travel with the keys. That streams them, where fetching them afterwards would miss the cache on each.
template <class Cargo>
concept SortCargo = requires(const Cargo& cargo, std::size_t position, std::uint32_t index) {
    cargo.put(position, cargo.get(index), index);
};

/// A stable parallel counting sort, shared by row sorting, message delivery and the spatial hash. It keeps its memory
/// between calls.
class BucketSort {
public:
    /// Every key is below `bucket_count`.
    void sort(std::span<const std::uint32_t> keys, std::size_t bucket_count, const LoopRunner& runner);

    template <SortCargo Cargo>
    void sort(std::span<const std::uint32_t> keys, std::size_t bucket_count, const LoopRunner& runner,
              const Cargo& cargo) {
        const Bins bins = plan(keys, bucket_count, sizeof(Item<Cargo>), runner);
        run_in_pieces(runner, keys.size(), bins.piece_size,
                      [&](std::size_t first, std::size_t last) { split_piece(keys, first, last, bins, cargo); });
        runner.run(bins.count, [&](std::size_t bin) { sort_bin(bin, bins, cargo); });
    }

    /// The index in `keys` of each item, by key and then by index.
    [[nodiscard]] std::span<const std::uint32_t> order() const noexcept { return {order_.data(), order_.size()}; }
    /// For a caller that orders a bucket's items further.
    [[nodiscard]] std::span<std::uint32_t> mutable_order() noexcept { return {order_.data(), order_.size()}; }
    /// Bucket b holds the positions from `starts()[b]` up to `starts()[b + 1]` of `order()`.
    [[nodiscard]] std::span<const std::uint32_t> starts() const noexcept { return {starts_.data(), starts_.size()}; }

private:
    static constexpr std::size_t most_bins = 512;
    static constexpr std::size_t fetch_ahead = 2 * cache_line;

    template <class Cargo>
    struct Item {
        /// Replaced by the item's position, once that is known.
        std::uint32_t key;
        std::uint32_t index;
        [[no_unique_address]] decltype(std::declval<const Cargo&>().get(0)) value;
    };

    struct Bins {
        std::size_t count;
        /// From a key to its bin.
        unsigned shift;
        std::size_t piece_size;
    };

    /// Takes all the memory, and finds where each piece of the keys starts in each bin.
    Bins plan(std::span<const std::uint32_t> keys, std::size_t bucket_count, std::size_t item_size,
              const LoopRunner& runner);

    template <class Cargo>
    void split_piece(std::span<const std::uint32_t> keys, std::size_t first, std::size_t last, const Bins bins,
                     const Cargo cargo) noexcept {
        auto* const binned = reinterpret_cast<Item<Cargo>*>(binned_.data());
        if (bins.count == 1) {
            for (std::size_t index = first; index < last; ++index) {
                binned[index] = {keys[index], static_cast<std::uint32_t>(index), cargo.get(index)};
            }
            return;
        }
        std::array<std::uint32_t, most_bins> cursors{};
        const std::uint32_t* const in_bins = &cursors_[first / bins.piece_size * bins.count];
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            cursors[bin] = bin_starts_[bin] + in_bins[bin];
        }
        for (std::size_t index = first; index < last; ++index) {
            Item<Cargo>* const item = binned + cursors[std::uint64_t{keys[index]} >> bins.shift]++;
            // These are more streams than the hardware follows.
            fetch_for_store(reinterpret_cast<std::byte*>(item) + fetch_ahead);
            *item = {keys[index], static_cast<std::uint32_t>(index), cargo.get(index)};
        }
    }

    template <class Cargo>
    void sort_bin(std::size_t bin, const Bins bins, const Cargo cargo) noexcept {
        const std::span items(reinterpret_cast<Item<Cargo>*>(binned_.data()) + bin_starts_[bin],
                              bin_starts_[bin + 1] - bin_starts_[bin]);
        std::uint32_t* const starts = starts_.data();
        std::uint32_t* const order = order_.data();
        const std::span counters(starts + (bin << bins.shift),
                                 starts + std::min(starts_.size() - 1, (bin + 1) << bins.shift));
        std::ranges::fill(counters, 0);
        std::fill_n(order + bin_starts_[bin], items.size(), 0); // In order, this brings them into the cache sooner.

        for (const Item<Cargo>& item : items) {
            ++starts[item.key];
        }
        std::uint32_t end = bin_starts_[bin];
        for (std::uint32_t& counter : counters) {
            counter = end += counter;
        }
        // Filling from the back keeps the order of equal keys, and leaves each counter at its bucket's start.
        for (std::size_t i = items.size(); i-- > 0;) {
            items[i].key = --starts[items[i].key];
        }
        // In the loop above, each counter would wait for this store on machines where loads don't overtake stores.
        for (std::size_t i = 0; i < items.size(); ++i) {
            order[items[i].key] = static_cast<std::uint32_t>(i);
        }
        // Scattered loads overlap better than scattered stores. The next bin comes in meanwhile, as this thread is
        // likely to take it.
        const Item<Cargo>* coming = items.data() + std::min<std::size_t>(items.size(), order_.size() - end);
        for (std::uint32_t position = bin_starts_[bin]; position < end; ++position) {
            fetch_soon(coming++);
            const Item<Cargo>& item = items[order[position]];
            order[position] = item.index;
            cargo.put(position, item.value, item.index);
        }
    }

    Buffer<std::uint32_t> order_;
    Buffer<std::uint32_t> starts_;
    Buffer<std::byte> binned_;
    Buffer<std::uint32_t> cursors_;
    Buffer<std::uint32_t> bin_starts_;
};

} // namespace shoal::detail
