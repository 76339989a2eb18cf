#pragma once

// A clone is made by ordinary commands, whose placeholders stand for the handles inside its tree.

#include "command_buffer.hpp"
#include "storage/storage.hpp"

#include <set>
#include <tuple>

namespace shoal::detail {

/// The clones that commands have asked for. Each root is born with a `CloneRequest`, and gets the rest in a later
/// batch.
class CloneRequests {
public:
    /// The root's batch removes this component, or this link to `target`, so the clone must not bring it.
    void leave_out(Entity root, TypeId type, Entity target = {}) { left_out_.emplace(root, type, target); }
    /// Queues all that the roots lack, but for those whose originals are still being made. One that fails dies instead.
    void queue(const Storage& storage, CommandBuffer& commands, FunctionRef<void()> note_error) noexcept;
    void clear() noexcept { left_out_.clear(); }

    using Parts = std::set<std::tuple<Entity, TypeId, Entity>>;

private:
    bool queue_one(const Storage& storage, ComponentRef request, bool may_wait, CommandBuffer& commands) const;

    Parts left_out_;
};

/// Adds the observer that hides what is later linked into a prefab, if the world has met prefabs and lacks it.
void keep_prefabs_hidden(Storage& storage);

} // namespace shoal::detail
