#pragma once

// What systems keep between steps. It lives in the world, so a new schedule carries on from a copy.

#include "ticks/absences.hpp"

#include <shoal/kernel/detail/storage/message_batch.hpp>
#include <shoal/kernel/parameter.hpp>
#include <shoal/kernel/simd.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace shoal::detail {

/// One value of a type that is known only by its description.
class OwnedValue {
public:
    OwnedValue(const TypeInfo& type, FunctionRef<void(void*)> construct);
    OwnedValue(const OwnedValue& other);
    OwnedValue& operator=(const OwnedValue&) = delete;
    ~OwnedValue() { type_->destroy(memory_.get()); }

    [[nodiscard]] void* get() const noexcept { return memory_.get(); }

private:
    const TypeInfo* type_;
    Allocation memory_;
};

[[nodiscard]] std::size_t message_count(const MessageQueue& queue) noexcept;

/// One reader's unread messages of one type.
struct Mailbox {
    MessageQueue unread;
    /// The memory that they hold, roughly.
    std::uint64_t bytes = 0;
    /// What this step has added to that, and the most that an earlier one has since the reader last read.
    std::uint64_t bytes_in_step = 0;
    std::uint64_t most_in_step = 0;
    /// Once the backlog has been freed, how many messages the reader has missed. It is 0 again once that is told.
    std::uint64_t missed = 0;
    /// Which rows the reader visits. It is known only while that system lives, and is attached to this world.
    std::weak_ptr<const RowFilter> filter;

    void add(const std::shared_ptr<const MessageBatch>& batch);
    /// For the batches at the front of the queue.
    void mark_read(const MessageQueue& batches) noexcept;
};

/// The messages of one type.
struct Channel {
    /// By reader. Until there has been one, messages wait under an empty key.
    std::map<SystemKey, Mailbox> mailboxes;
    /// Set once its last reader has been detached. Messages are then dropped, rather than kept for a first reader.
    bool is_closed = false;
    /// In a tile, what has been sent and not yet passed on to the other tiles.
    std::shared_ptr<const MessageBatch> unrouted;
};

struct SystemRecord {
    /// The steps of its schedule that succeeded, whether or not it ran in them.
    std::uint64_t steps = 0;
    std::uint64_t runs = 0;
    /// Of its last run in a step that succeeded.
    ChangeTick last_tick{};
    /// It runs in every so many steps.
    std::uint64_t period = 1;
    Absences absences;
    std::map<TypeId, OwnedValue> own_state;
    /// The live system that uses this record.
    std::weak_ptr<const void> claimant;
};

/// What a schedule's systems are compiled for.
struct ScheduleSimd {
    Simd simd;
    /// It comes from a snapshot, and the schedule has not been attached since.
    bool is_saved = false;
};

class SystemRecords {
public:
    SystemRecords() = default;
    /// The copy's records are unclaimed.
    SystemRecords(const SystemRecords& other);
    SystemRecords& operator=(const SystemRecords&) = delete;
    ~SystemRecords() = default;

    /// Throws if another live system holds the record.
    SystemRecord& claim(const SystemKey& key, const std::shared_ptr<const void>& claimant);
    /// Forgets the system's record and unread messages. False if it has none, or another live system holds them.
    bool erase(const SystemKey& key, const std::shared_ptr<const void>& claimant);
    Channel& channel(TypeId message);
    /// Between steps, frees the messages of the readers that have fallen too far behind.
    void limit_backlogs(const Storage& storage) noexcept;

    [[nodiscard]] const std::map<SystemKey, SystemRecord>& records() const noexcept { return records_; }
    [[nodiscard]] const std::map<TypeId, Channel>& channels() const noexcept { return channels_; }

    /// By the schedule's name.
    std::map<std::string, ScheduleSimd> simd;

private:
    std::map<SystemKey, SystemRecord> records_;
    std::map<TypeId, Channel> channels_;
};

} // namespace shoal::detail
