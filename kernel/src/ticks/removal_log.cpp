#include "storage/storage.hpp"

#include <algorithm>

namespace shoal::detail {

void RemovalLog::add_reader(const SystemKey& reader, ChangeTick start) {
    readers_.try_emplace(reader, Reader{start, std::nullopt});
    drop_read_entries();
}

bool RemovalLog::has_reader(const SystemKey& reader) const noexcept { return readers_.contains(reader); }

void RemovalLog::drop_reader(const SystemKey& reader) noexcept {
    readers_.erase(reader);
    drop_read_entries();
}

void RemovalLog::reserve(const Storage& storage, std::size_t count) {
    if (entries_.size() * sizeof(Entry) > storage.backlog_limit) [[unlikely]] {
        for (auto& [key, reader] : readers_) {
            const std::span<const Entry> backlog = entries_after(reader.read_until);
            if (!reader.first_missed && exceeds_backlog_limit(storage, key, backlog.size_bytes())) {
                reader.first_missed = added_ - backlog.size();
            }
        }
        drop_read_entries();
    }
    reserve_more(entries_, keeps_entries_ ? count : 0);
}

void RemovalLog::add(Entity entity, ChangeTick tick) noexcept {
    ++added_;
    if (keeps_entries_) {
        entries_.push_back({tick, entity});
    }
}

auto RemovalLog::entries_after(ChangeTick tick) const noexcept -> std::span<const Entry> {
    return {std::ranges::upper_bound(entries_, tick, {}, &Entry::tick), entries_.end()};
}

std::vector<Entity> RemovalLog::unread(const SystemKey& reader) const {
    const std::span<const Entry> backlog = entries_after(readers_.at(reader).read_until);
    std::vector<Entity> entities(backlog.size());
    std::ranges::transform(backlog, entities.begin(), &Entry::entity);
    return entities;
}

void RemovalLog::mark_read(const SystemKey& reader, ChangeTick until) noexcept {
    const auto found = readers_.find(reader);
    if (found != readers_.end() && found->second.read_until < until) {
        found->second.read_until = until;
        drop_read_entries();
    }
}

std::uint64_t RemovalLog::missed(const SystemKey& reader) const {
    return added_ - readers_.at(reader).first_missed.value_or(added_);
}

void RemovalLog::resume(const SystemKey& reader, ChangeTick start) noexcept {
    if (const auto found = readers_.find(reader); found != readers_.end()) {
        found->second = {start, std::nullopt};
        drop_read_entries();
    }
}

void RemovalLog::drop_read_entries() noexcept {
    ChangeTick read_by_all{UINT64_MAX};
    keeps_entries_ = false;
    for (const auto& [key, reader] : readers_) {
        if (!reader.first_missed) {
            read_by_all = std::min(read_by_all, reader.read_until);
            keeps_entries_ = true;
        }
    }
    entries_.erase(entries_.begin(), entries_.end() - std::ssize(entries_after(read_by_all)));
    if (entries_.empty()) {
        entries_ = std::vector<Entry>();
    }
}

} // namespace shoal::detail
