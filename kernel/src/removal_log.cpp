#include <shoal/kernel/detail/removal_log.hpp>

#include <algorithm>

namespace shoal::detail {

void RemovalLog::add_reader(const SystemKey& reader, ChangeTick start) { read_until_.try_emplace(reader, start); }

bool RemovalLog::has_reader(const SystemKey& reader) const noexcept { return read_until_.contains(reader); }

void RemovalLog::reserve(std::size_t count) { reserve_more(entries_, read_until_.empty() ? 0 : count); }

void RemovalLog::add(Entity entity, ChangeTick tick) noexcept {
    if (!read_until_.empty()) {
        entries_.push_back({tick, entity});
    }
}

void RemovalLog::drop_reader(const SystemKey& reader) noexcept {
    read_until_.erase(reader);
    drop_read_entries();
}

std::vector<Entity> RemovalLog::unread(const SystemKey& reader) const {
    const auto first = std::ranges::upper_bound(entries_, read_until_.at(reader), {}, &Entry::tick);
    std::vector<Entity> entities(entries_.end() - first);
    std::ranges::transform(first, entries_.end(), entities.begin(), &Entry::entity);
    return entities;
}

void RemovalLog::mark_read(const SystemKey& reader, ChangeTick until) noexcept {
    const auto found = read_until_.find(reader);
    if (found != read_until_.end() && found->second < until) {
        found->second = until;
        drop_read_entries();
    }
}

void RemovalLog::drop_read_entries() noexcept {
    ChangeTick read_by_all{UINT64_MAX};
    for (const auto& [reader, until] : read_until_) {
        read_by_all = std::min(read_by_all, until);
    }
    entries_.erase(entries_.begin(), std::ranges::upper_bound(entries_, read_by_all, {}, &Entry::tick));
    if (entries_.empty()) {
        entries_ = std::vector<Entry>();
    }
}

} // namespace shoal::detail
