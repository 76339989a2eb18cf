#pragma once

#include <shoal/kernel/detail/storage/access.hpp>
#include <shoal/kernel/detail/storage/message_batch.hpp>
#include <shoal/kernel/detail/support/bucket_sort.hpp>

#include <array>

namespace shoal::detail {

/// A cell's coordinates, or an entity's key and, among tiles, the tile that it was last seen in.
using ClaimTarget = std::array<std::uint32_t, 3>;

/// A claim is a message from the claimant to itself. It holds all that decides the contest, so every reader finds the
/// same winner, after a copy or a snapshot too.
struct Bid {
    double key;
    /// Decides between equal keys.
    std::uint32_t lot;
    ClaimTarget target;
};

struct Verdict {
    ClaimTarget target;
    bool is_won;
};

/// Finds the winner of each target. It keeps its memory between calls.
class Contest {
public:
    /// Each message is a `Bid`. Returns a verdict for each, in their order.
    [[nodiscard]] const Verdict* settle(const MessageQueue& claims, const LoopRunner& runner);

private:
    void settle_bucket(std::span<std::uint32_t> numbers) noexcept;

    Buffer<Bid> bids_;
    Buffer<std::uint32_t> buckets_;
    Buffer<Verdict> verdicts_;
    BucketSort by_bucket_;
};

[[nodiscard]] ClaimTarget target_in_tile(const Storage& tile, Entity target);
/// Tiles settle their claims together, before the system that reads them begins.
[[nodiscard]] const Verdict* verdicts_in_tile(const Storage& tile, const TypeInfo& claims);

[[noreturn]] void throw_bad_claim(const char* cause);

} // namespace shoal::detail
