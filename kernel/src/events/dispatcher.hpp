#pragma once

#include "changes/command_buffer.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/world.hpp>

#include <exception>

namespace shoal::detail {

[[nodiscard]] inline Occurrence link_event(EventKind kind, TypeId relation, const LinkTable& table,
                                           LinkId link) noexcept {
    return {kind, relation, table.entity(link, as_source), table.entity(link, as_target), table.payload(link), nullptr};
}

/// Calls `visit(event)` for the link that an edit removed, and then for the one that it added.
void for_each_link_event(TypeId relation, const LinkTable& table, LinkEdit edit,
                         const std::invocable<const Occurrence&> auto& visit) {
    if (edit.removed != not_found) {
        visit(link_event(EventKind::unrelate, relation, table, edit.removed));
    }
    if (edit.added != not_found) {
        visit(link_event(EventKind::relate, relation, table, edit.added));
    }
}

/// Calls hooks and observers, and keeps what they queue. The world must be frozen. One that throws doesn't keep the
/// others from running, so that none misses an event.
class Dispatcher {
public:
    explicit Dispatcher(Storage& storage, bool calls_observers = true);

    /// For an event that has its value.
    void notify(const Occurrence& event) noexcept {
        storage_.listeners.for_each(event, calls_observers_, [&](const Listener& listener) { call(listener, event); });
    }
    /// With a null `value`, the event gets the one in the entity's row. The caller may have found that already.
    void fire(const Occurrence& event, ComponentRef ref = {});

    [[nodiscard]] bool has_commands() const noexcept { return !block_.commands->commands().empty(); }
    /// Whether a listener has queued a command or thrown since the last `reset`.
    [[nodiscard]] bool has_leftovers() const noexcept { return has_commands() || first_error_; }
    /// The buffer stays as it is until the next call, and listeners queue into another meanwhile.
    [[nodiscard]] QueuedBuffer take_commands() noexcept;
    /// Drops all commands, and returns the first exception that a listener threw.
    [[nodiscard]] std::exception_ptr reset() noexcept;

private:
    void call(const Listener& listener, const Occurrence& event) noexcept {
        try {
            listener(event, world_, commands_);
        } catch (...) {
            note_error();
        }
        if (world_.storage_ == nullptr) [[unlikely]] {
            world_.storage_ = World::borrow(storage_).storage_; // The listener moved from `event.world`.
        }
    }
    void note_error() noexcept;
    void open_buffer(CommandBuffer& buffer) noexcept;

    Storage& storage_;
    bool calls_observers_;
    std::exception_ptr first_error_;
    // What every listener is given.
    World world_;
    BlockState block_;
    Commands commands_;
    /// Where a split value is put together for its event.
    ValueArena whole_value_;
    std::array<CommandBuffer, 2> buffers_;
};

} // namespace shoal::detail
