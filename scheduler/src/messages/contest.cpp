#include "message_index.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/scheduler/detail/contest.hpp>

#include <cstring>

namespace shoal::detail {

// Claims are sorted into as many buckets as there are claims, by a hash of their targets. So a bucket has few targets.
const Verdict* Contest::settle(const MessageQueue& claims, const LoopRunner& runner) {
    const MessageIndex index(claims);
    const std::size_t count = index.size();
    if (count == 0) {
        return nullptr;
    }
    resize_for_overwrite(bids_, count);
    resize_for_overwrite(buckets_, count);
    resize_for_overwrite(verdicts_, count);
    const auto copy = [&](std::size_t number, const MessageBatch::Run& run, std::size_t i) {
        std::memcpy(&bids_[number], run.messages + (i * sizeof(Bid)), sizeof(Bid));
        const auto [x, y, z] = bids_[number].target;
        const std::uint64_t hash = scramble(((std::uint64_t{x} << 32U) | y) + (z * golden_gamma));
        buckets_[number] = static_cast<std::uint32_t>(((hash >> 32U) * count) >> 32U);
        verdicts_[number] = {{x, y, z}, true};
    };
    run_in_pieces(runner, count, messages_per_task,
                  [&](std::size_t first, std::size_t last) { index.visit(first, last, copy); });
    by_bucket_.sort(buckets_, count, runner);
    run_in_pieces(runner, count, messages_per_task, [&](std::size_t first, std::size_t last) {
        constexpr std::uint32_t lead = 16;
        const std::span<std::uint32_t> order = by_bucket_.mutable_order();
        const std::span<const std::uint32_t> starts = by_bucket_.starts();
        for (std::uint32_t fetched = starts[first]; first < last; ++first) {
            for (; fetched < std::min(starts[first + 1] + lead, starts[last]); ++fetched) {
                fetch_whole(bids_[order[fetched]]);
            }
            settle_bucket(order.subspan(starts[first], starts[first + 1] - starts[first]));
        }
    });
    return verdicts_.data();
}

// Each pass settles the first claim's target, and keeps the claims on others for the next.
void Contest::settle_bucket(std::span<std::uint32_t> numbers) noexcept {
    while (numbers.size() > 1) {
        std::uint32_t best = numbers.front();
        std::size_t kept = 0;
        for (const std::uint32_t number : numbers.subspan(1)) {
            const Bid& bid = bids_[number];
            if (bid.target != bids_[best].target) {
                numbers[kept++] = number;
            } else {
                const bool is_better = std::pair(bid.key, bid.lot) < std::pair(bids_[best].key, bids_[best].lot);
                verdicts_[is_better ? std::exchange(best, number) : number].is_won = false;
            }
        }
        numbers = numbers.first(kept);
    }
}

void throw_bad_claim(const char* cause) { throw Error(std::string("can't make a claim ") + cause); }

} // namespace shoal::detail
