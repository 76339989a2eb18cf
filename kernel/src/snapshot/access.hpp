#pragma once

#include "byte_streams.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::detail {

/// Writes and reads the parts of a world whose state is private. What is read into is new.
struct SnapshotAccess {
    static void write(ByteWriter& out, const ChangeClock& clock);
    static void read(ByteReader& in, ChangeClock& clock);

    static void write(ByteWriter& out, const RemovalLog& log);
    static void read(ByteReader& in, RemovalLog& log, ChangeTick now);

    /// It leaves out the entities whose slots, from `slot_count` on, have been trimmed away.
    static void write(ByteWriter& out, const Absences& absences, std::size_t slot_count);
    static void read(ByteReader& in, Absences& absences, std::size_t slot_count);

    static void write(ByteWriter& out, const EntityAllocator& table);
    /// The slots that are not free wait for `revive`.
    static void read(ByteReader& in, EntityAllocator& table);
    static Entity revive(EntityAllocator& table, std::uint32_t index, Place place);
    /// Throws unless the slot holds an entity.
    static Entity living(const EntityAllocator& table, std::uint32_t index);

    static World adopt(std::shared_ptr<Storage> storage) noexcept { return World(std::move(storage)); }
};

void write_key(ByteWriter& out, const SystemKey& key);
[[nodiscard]] SystemKey read_key(ByteReader& in);

} // namespace shoal::detail
