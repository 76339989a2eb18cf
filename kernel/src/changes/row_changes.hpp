#pragma once

// The net effect of a batch of commands on rows: one change per entity, however many commands named it.

#include <shoal/kernel/detail/changes/command_buffer.hpp>
#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

/// The last thing done to one component of one entity.
struct PendingValue {
    TypeId component;
    /// The same entity's next value, or `not_found`.
    std::uint32_t next;
    /// Null if the component was removed.
    std::byte* value;
    /// The event that announces this value, or `not_found`.
    std::uint32_t event;
    /// It counts as added, even if the row had a value before the batch.
    bool is_new;
};

struct RowChange {
    Entity entity;
    /// For a new entity, the archetype of the bundle that it was spawned with.
    Location from;
    /// The archetype is `not_found` if the row is to be destroyed.
    Location to;
    /// The command that spawned a new entity.
    const Command* birth = nullptr;
    std::uint32_t first_value = not_found;
    /// Later commands take it for dead, but it keeps its row until the batch's events have fired.
    bool is_dying = false;
};

struct RowChanges {
    Buffer<RowChange> changes;
    Buffer<PendingValue> values;
};

/// Moves all the rows as one batch. It calls `commit` once nothing more can fail, and changes nothing before.
void move_rows(Storage& storage, RowChanges& batch, FunctionRef<void()> commit, const LoopRunner& runner);

} // namespace shoal::detail
