#pragma once

// The net effect of a batch of commands: one change per entity, however many commands named it.

#include <shoal/kernel/detail/command_buffer.hpp>
#include <shoal/kernel/detail/storage.hpp>

namespace shoal::detail {

/// The last value inserted for one component of one entity.
struct PendingValue {
    TypeId component;
    /// The same entity's next value, or `not_found`.
    std::uint32_t next;
    std::byte* value;
};

struct RowChange {
    Entity entity;
    /// For a new entity, the archetype of the bundle that it was spawned with.
    Location from;
    /// The archetype is `not_found` if the entity dies.
    Location to;
    /// The command that spawned a new entity.
    const Command* birth;
    std::uint32_t first_value;
};

struct RowChanges {
    Buffer<RowChange> changes;
    Buffer<PendingValue> values;
};

/// Moves all the rows as one batch. It commits `entities` once nothing more can fail, and changes nothing before.
void move_rows(Storage& storage, RowChanges& batch, EntityTable::Transaction& entities, const LoopRunner& runner);

} // namespace shoal::detail
