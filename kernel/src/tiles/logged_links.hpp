#pragma once

// A staging world can't hold a `ChildOf` link to or from a shared row. Such a link is **logged** by the rank that holds
// its child, and made once the whole tree is on one rank. A parent's logged children are older than its others.

#include "changes/command_buffer.hpp"
#include "staging.hpp"

namespace shoal::detail {

/// Moves the links of a row that is about to be shared into the log.
void log_links(Storage& world, Entity entity);

/// Relates or unrelates in the log. It returns false, and does nothing, if the world itself must do that.
[[nodiscard]] bool edit_logged_link(Storage& world, Entity child, Entity parent, const TypeInfo& relation,
                                    bool relates);

/// Visits the links that this rank holds, in the order of their children's slots.
void for_each_held_link(const Staging& staging, std::uint64_t slots,
                        FunctionRef<void(std::uint32_t, Staging::LoggedLink)> visit);

/// For a common row that has had a link logged.
void log_death(Storage& world, Entity entity) noexcept;

/// Comes before the links at that end of an entity are read.
inline void refuse_logged_links(const Storage& world, Entity entity, TypeId relation, LinkEnd end) {
    if (world.staging != nullptr && relation == world.child_of && world.entities.is_alive(entity) &&
        (world.entities.extras_of(entity) & (end == as_source ? logged_parent : logged_children)) != 0) [[unlikely]] {
        throw_need(world, Need::old_tree);
    }
}

/// Commands reach neither shared rows nor the log.
void refuse_shared_targets(const Storage& world, QueuedBuffers buffers);

} // namespace shoal::detail
