#include "rows.hpp"
#include "storage.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

bool is_held_by_another(const SystemRecord& record, const std::shared_ptr<const void>& claimant) {
    const std::shared_ptr<const void> holder = record.claimant.lock();
    return holder != nullptr && holder != claimant;
}

} // namespace

std::size_t message_count(const MessageQueue& queue) noexcept {
    std::size_t count = 0;
    for (const auto& batch : queue) {
        for (const MessageBatch::Run& run : batch->runs) {
            count += run.count;
        }
    }
    return count;
}

void Mailbox::add(const std::shared_ptr<const MessageBatch>& batch) {
    unread.push_back(batch);
    bytes += batch->bytes;
    bytes_in_step += batch->bytes;
}

void Mailbox::mark_read(const MessageQueue& batches) noexcept {
    const auto end = std::ranges::mismatch(unread, batches).in1;
    std::for_each(unread.begin(), end, [this](const auto& batch) { bytes -= batch->bytes; });
    unread.erase(unread.begin(), end);
    most_in_step = batches.empty() ? most_in_step : 0;
}

OwnedValue::OwnedValue(const TypeInfo& type, FunctionRef<void(void*)> construct)
    : type_(&type), memory_(allocate(type.size, type.alignment)) {
    construct(memory_.get());
}

OwnedValue::OwnedValue(const OwnedValue& other) : type_(other.type_), memory_(allocate(type_->size, type_->alignment)) {
    copy_value(*type_, memory_.get(), other.memory_.get());
}

void* own_state(const RunState& run, const TypeInfo& type, FunctionRef<void(void*)> construct) {
    return run.record->own_state.try_emplace(run.storage->types.add(type), type, construct).first->second.get();
}

SystemRecords::SystemRecords(const SystemRecords& other)
    : simd(other.simd), records_(other.records_), channels_(other.channels_) {
    for (auto& [key, record] : records_) {
        record.claimant.reset();
    }
    for (auto& [message, channel] : channels_) {
        for (auto& [reader, mailbox] : channel.mailboxes) {
            mailbox.filter.reset();
        }
    }
}

SystemRecord& SystemRecords::claim(const SystemKey& key, const std::shared_ptr<const void>& claimant) {
    SystemRecord& record = records_[key];
    if (is_held_by_another(record, claimant)) {
        throw Error("two live systems named \"" + key.system + "\" in schedules named \"" + key.schedule +
                    "\" would share their state in this world: give each schedule its own name, as in "
                    "Schedule{\"physics\"}, or destroy the old schedule first");
    }
    record.claimant = claimant;
    return record;
}

bool SystemRecords::erase(const SystemKey& key, const std::shared_ptr<const void>& claimant) {
    const auto found = records_.find(key);
    if (found == records_.end() || is_held_by_another(found->second, claimant)) {
        return false;
    }
    records_.erase(found);
    for (auto& [message, channel] : channels_) {
        if (channel.mailboxes.erase(key) != 0) {
            channel.mailboxes.erase(SystemKey{});
            channel.is_closed = channel.mailboxes.empty();
        }
    }
    return true;
}

Channel& SystemRecords::channel(TypeId message) { return channels_[message]; }

void SystemRecords::limit_backlogs(const Storage& storage) noexcept {
    for (auto& [message, channel] : channels_) {
        if (channel.mailboxes.size() > 1 && channel.mailboxes.begin()->first.system.empty()) {
            channel.mailboxes.erase(channel.mailboxes.begin()); // The readers that it waited for have come.
        }
        for (auto& [reader, mailbox] : channel.mailboxes) {
            mailbox.most_in_step = std::max(mailbox.most_in_step, std::exchange(mailbox.bytes_in_step, 0));
            if (mailbox.missed != 0 || exceeds_backlog_limit(storage, reader, mailbox.bytes, mailbox.most_in_step)) {
                mailbox = {
                    .unread = {}, .missed = mailbox.missed + message_count(mailbox.unread), .filter = mailbox.filter};
            }
        }
    }
}

} // namespace shoal::detail
