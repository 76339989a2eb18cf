#pragma once

#include <shoal/kernel/detail/storage/message_batch.hpp>

#include <algorithm>

namespace shoal::detail {

inline constexpr std::size_t messages_per_task = 2048;

/// Numbers all the messages of some batches, in merge order.
class MessageIndex {
public:
    explicit MessageIndex(const MessageQueue& batches) {
        for (const auto& batch : batches) {
            for (const MessageBatch::Run& run : batch->runs) {
                runs_.push_back(&run);
                starts_.push_back(starts_.back() + run.count);
            }
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return starts_.back(); }

    /// Calls `visitor(number, run, index in run)` for the messages numbered [first, last).
    void visit(std::size_t first, std::size_t last, const auto& visitor) const {
        auto run = static_cast<std::size_t>(std::ranges::upper_bound(starts_, first) - starts_.begin()) - 1;
        for (std::size_t number = first; number < last; ++number) {
            run += number == starts_[run + 1] ? 1 : 0;
            visitor(number, *runs_[run], number - starts_[run]);
        }
    }

private:
    std::vector<const MessageBatch::Run*> runs_;
    std::vector<std::size_t> starts_{0};
};

} // namespace shoal::detail
