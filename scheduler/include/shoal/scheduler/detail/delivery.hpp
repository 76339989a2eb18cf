#pragma once

#include <shoal/kernel/detail/storage/message_batch.hpp>
#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/kernel/parameter.hpp>

#include <array>
#include <cstdint>

namespace shoal::detail {

struct Channel;
struct Mailbox;

/// Brings one reader's unread messages to its rows: first to their blocks, in parallel, then within each block by the
/// task that visits it. Both sorts are stable, so each row's messages stay in merge order.
class Delivery {
public:
    /// Row r has the messages from `starts[r]` up to `starts[r + 1]`.
    struct BlockMail {
        [[nodiscard]] std::span<const void* const> of(std::size_t row) const noexcept {
            return {messages + starts[row], messages + starts[row + 1]};
        }

        const void* const* messages;
        std::array<std::uint32_t, block_rows + 2> starts;
    };

    void attach(const RunState& run, const TypeInfo& type);
    /// Messages whose recipient is dead or not among the reader's rows are dropped. Throws if the reader has missed
    /// some, or if one is for a resource that no reader visits.
    void route() {
        static_cast<void>(take_unread());
        route_taken(nullptr, 0);
    }
    /// The same in two halves. In place of the i-th message it delivers the i-th of `replacements`, unless that is
    /// null.
    [[nodiscard]] const MessageQueue& take_unread();
    void route_taken(const std::byte* replacements, std::size_t size_of_each);
    [[nodiscard]] BlockMail open(std::size_t block_ordinal) noexcept;
    /// After a failure, the messages are still unread.
    void finish_step(bool succeeded) noexcept;

private:
    struct Letter {
        const void* message;
        std::uint32_t row_in_block;
    };

    void refuse_unvisited_resource(Entity recipient, Location location) const;

    const RunState* run_ = nullptr;
    const TypeInfo* type_ = nullptr;
    Channel* channel_ = nullptr;
    Mailbox* mailbox_ = nullptr;
    std::shared_ptr<const RowFilter> filter_;
    bool has_reported_loss_ = false;
    MessageQueue batches_;
    Buffer<std::uint32_t> blocks_;
    Buffer<Letter> letters_;
    Buffer<const void*> by_row_;
    BucketSort by_block_;
};

/// The sending end of one system's messages of one type.
class Sender {
public:
    void attach(const RunState& run, const TypeInfo& type);
    void publish(const std::shared_ptr<MessageBatch>& batch);
    [[nodiscard]] bool is_in_tile() const noexcept { return run_->is_in_tile; }
    /// After a failure, takes back what this step sent.
    void finish_step(bool succeeded) noexcept;

private:
    const RunState* run_ = nullptr;
    const TypeInfo* type_ = nullptr;
    Channel* channel_ = nullptr;
    std::weak_ptr<const MessageBatch> sent_in_step_;
};

} // namespace shoal::detail
