#pragma once

#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <cstdint>
#include <span>

namespace shoal::detail {

/// A stable parallel counting sort, shared by row sorting, message delivery and the spatial hash. It keeps its memory
/// between calls.
class BucketSort {
public:
    /// Every key is below `bucket_count`.
    void sort(std::span<const std::uint32_t> keys, std::size_t bucket_count, const LoopRunner& runner);

    /// The index in `keys` of each item, by key and then by index.
    [[nodiscard]] std::span<const std::uint32_t> order() const noexcept { return order_; }
    /// For a caller that orders a bucket's items further.
    [[nodiscard]] std::span<std::uint32_t> mutable_order() noexcept { return order_; }
    /// Bucket b holds the positions from `starts()[b]` up to `starts()[b + 1]` of `order()`.
    [[nodiscard]] std::span<const std::uint32_t> starts() const noexcept { return starts_; }

private:
    struct Item {
        std::uint32_t key;
        std::uint32_t index;
    };

    void split_into_bins(std::span<const std::uint32_t> keys, std::size_t bin_count, unsigned shift,
                         const LoopRunner& runner);
    void sort_bin(std::size_t bin, std::size_t first_bucket, std::size_t last_bucket) noexcept;

    Buffer<std::uint32_t> order_;
    Buffer<std::uint32_t> starts_;
    Buffer<Item> binned_;
    Buffer<std::uint32_t> cursors_;
    Buffer<std::uint32_t> bin_starts_;
};

} // namespace shoal::detail
