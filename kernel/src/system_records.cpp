#include "cells.hpp"

#include <shoal/kernel/detail/system_records.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

bool is_held_by_another(const SystemRecord& record, const std::shared_ptr<const void>& claimant) {
    const std::shared_ptr<const void> holder = record.claimant.lock();
    return holder != nullptr && holder != claimant;
}

} // namespace

OwnedValue::OwnedValue(const TypeInfo& type, FunctionRef<void(void*)> construct)
    : type_(&type), memory_(allocate(type.size, type.alignment)) {
    construct(memory_.get());
}

OwnedValue::OwnedValue(const OwnedValue& other) : type_(other.type_), memory_(allocate(type_->size, type_->alignment)) {
    copy_value(*type_, memory_.get(), other.memory_.get());
}

SystemRecords::SystemRecords(const SystemRecords& other)
    : simd(other.simd), records_(other.records_), channels_(other.channels_) {
    for (auto& [key, record] : records_) {
        record.claimant.reset();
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
        channel.erase(key);
    }
    return true;
}

Channel& SystemRecords::channel(TypeId message) { return channels_[message]; }

} // namespace shoal::detail
