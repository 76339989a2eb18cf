#pragma once

#include "storage/system_records.hpp"

#include <shoal/kernel/change_tick.hpp>

#include <map>
#include <vector>

namespace shoal::detail {

class Storage;

/// The entities that lost one type, kept until every reader has seen them or has fallen too far behind.
class RemovalLog {
public:
    /// The reader that `World::take_removals` stands for. No system has an empty name.
    static SystemKey world_reader() { return {}; }

    /// A new reader gets what is logged after `start`. A known one carries on.
    void add_reader(const SystemKey& reader, ChangeTick start);
    void drop_reader(const SystemKey& reader) noexcept;
    [[nodiscard]] bool has_reader(const SystemKey& reader) const noexcept;

    /// After this, `count` calls of `add` can't fail. It frees the backlogs that are past the world's limit.
    void reserve(const Storage& storage, std::size_t count);
    void add(Entity entity, ChangeTick tick) noexcept;

    /// What the reader has not seen, oldest first. It must have missed none.
    [[nodiscard]] std::vector<Entity> unread(const SystemKey& reader) const;
    void mark_read(const SystemKey& reader, ChangeTick until) noexcept;
    /// How many entries were not kept for the reader.
    [[nodiscard]] std::uint64_t missed(const SystemKey& reader) const;
    /// Keeps entries for it again, from the first that is later than `start`.
    void resume(const SystemKey& reader, ChangeTick start) noexcept;
    /// How many entries its memory has room for.
    [[nodiscard]] std::size_t capacity() const noexcept { return entries_.capacity(); }

private:
    friend struct SnapshotAccess;

    struct Entry {
        ChangeTick tick;
        Entity entity;
    };
    struct Reader {
        ChangeTick read_until;
        /// Once its backlog has been freed: how many entries had been added before the first that it missed.
        std::optional<std::uint64_t> first_missed;
    };

    [[nodiscard]] std::span<const Entry> entries_after(ChangeTick tick) const noexcept;
    void drop_read_entries() noexcept;

    std::vector<Entry> entries_;
    std::map<SystemKey, Reader> readers_;
    /// Counts the entries, kept or not.
    std::uint64_t added_ = 0;
    /// It has a reader whose backlog has not been freed.
    bool keeps_entries_ = false;
};

} // namespace shoal::detail
