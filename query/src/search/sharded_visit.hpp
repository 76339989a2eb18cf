#pragma once

// The parallel visit behind `Matches::update`.

#include "row_batch.hpp"

#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/query/detail/request.hpp>

namespace shoal::detail {

/// Visits tuples on several threads. They are sorted into shards by one source's entity, and keep their order there.
/// It holds a wave of them at a time, and neither waves nor shards depend on the number of threads.
class ShardedVisit {
public:
    ShardedVisit(SourceSlot key, SlotSet columns, const LoopRunner& runner, FunctionRef<void(Tuples)> visit) noexcept
        : key_(key), columns_(columns), runner_(runner), visit_(visit) {}

    [[nodiscard]] std::unique_ptr<TupleSink> make_sink();
    /// Visits the tuples that have been committed so far.
    void flush();

private:
    class Collector;

    /// A task's tuples, row by row.
    struct Rows {
        Buffer<std::uint32_t> cells;
        std::size_t first;
    };

    /// The range of the key's indices, leaving out the `not_found` of an optional source.
    struct KeyRange {
        std::uint32_t lowest = not_found;
        std::uint32_t past_highest = 0;

        void include(std::uint32_t key) noexcept {
            lowest = std::min(lowest, key);
            past_highest = std::max(past_highest, key + 1);
        }
        [[nodiscard]] std::uint32_t width() const noexcept { return past_highest - std::min(lowest, past_highest); }
    };

    [[nodiscard]] std::size_t width() const noexcept { return static_cast<std::size_t>(std::popcount(columns_)); }
    void add(Buffer<std::uint32_t> cells, KeyRange keys);
    void sort_into(std::uint32_t shards);
    void visit_shard(std::size_t shard) const;

    SourceSlot key_;
    SlotSet columns_;
    const LoopRunner& runner_;
    FunctionRef<void(Tuples)> visit_;
    std::vector<Rows> tasks_;
    std::size_t size_ = 0;
    KeyRange keys_;
    Buffer<std::uint32_t> cells_;
    Buffer<std::uint32_t> shard_of_;
    BucketSort sort_;
};

} // namespace shoal::detail
