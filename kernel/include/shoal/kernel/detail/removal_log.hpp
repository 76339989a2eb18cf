#pragma once

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/system_records.hpp>

#include <map>
#include <vector>

namespace shoal::detail {

/// The entities that lost one type, kept until every reader has seen them.
class RemovalLog {
public:
    /// The reader that `World::take_removals` stands for. No system has an empty name.
    static SystemKey world_reader() { return {}; }

    /// A new reader gets what is logged after `start`. A known one carries on.
    void add_reader(const SystemKey& reader, ChangeTick start);
    void drop_reader(const SystemKey& reader) noexcept;
    [[nodiscard]] bool has_reader(const SystemKey& reader) const noexcept;

    /// After this, `count` calls of `add` can't fail.
    void reserve(std::size_t count);
    void add(Entity entity, ChangeTick tick) noexcept;

    /// What the reader has not seen, oldest first.
    [[nodiscard]] std::vector<Entity> unread(const SystemKey& reader) const;
    void mark_read(const SystemKey& reader, ChangeTick until) noexcept;
    /// How many entries its memory has room for.
    [[nodiscard]] std::size_t capacity() const noexcept { return entries_.capacity(); }

private:
    friend struct SnapshotAccess;

    struct Entry {
        ChangeTick tick;
        Entity entity;
    };

    void drop_read_entries() noexcept;

    std::vector<Entry> entries_;
    std::map<SystemKey, ChangeTick> read_until_;
};

} // namespace shoal::detail
