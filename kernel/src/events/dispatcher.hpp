#pragma once

#include "changes/clones.hpp"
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
        if (storage_.ownership.is_copy && !note_in_copy(event)) [[unlikely]] {
            return;
        }
        storage_.listeners.for_each(event, calls_observers_, [&](const Listener& listener) { call(listener, event); });
    }
    /// With a null `value`, the event gets the one in the entity's row.
    void fire(Occurrence& event) {
        if (event.value == nullptr) {
            event.value = value_at(storage_.require(event.entity, event.type, storage_.types[event.type]),
                                   storage_.types[event.type]);
        }
        notify(event);
    }
    /// For the value in the entity's row.
    void fire(EventKind kind, TypeId component, Entity entity, ComponentRef ref) {
        notify({kind, component, entity, {}, value_at(ref, storage_.types[component]), nullptr});
    }

    [[nodiscard]] bool has_commands() const noexcept { return !block_.commands->commands().empty(); }
    /// Whether a listener has queued a command or thrown since the last `reset`.
    [[nodiscard]] bool has_leftovers() const noexcept { return has_commands() || first_error_; }
    /// The buffer stays as it is until the next call, and listeners queue into another meanwhile.
    [[nodiscard]] QueuedBuffer take_commands() noexcept;
    /// Queues the making of the clones that commands have asked for.
    void queue_clones() noexcept;
    /// Drops all commands, and returns the first exception that a listener threw.
    [[nodiscard]] std::exception_ptr reset() noexcept;

    CloneRequests clones;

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
    [[nodiscard]] const void* value_at(ComponentRef ref, const TypeInfo& type) {
        const bool is_whole = type.fields.empty() && !type.is_tag;
        return is_whole ? ref.archetype->cell(ref.archetype->columns()[ref.column], ref.row) : assemble(ref, type);
    }
    /// A split value or a tag lies nowhere as a whole, so it is put together, to last until the next is.
    [[nodiscard]] const void* assemble(ComponentRef ref, const TypeInfo& type);
    /// False for a last hook that the copy must not call.
    [[nodiscard]] bool note_in_copy(const Occurrence& event) noexcept;
    void note_error() noexcept;
    void open_buffer(CommandBuffer& buffer) noexcept;

    Storage& storage_;
    bool calls_observers_;
    std::exception_ptr first_error_;
    // What every listener is given.
    World world_;
    BlockState block_;
    Commands commands_;
    ValueArena whole_value_;
    std::array<CommandBuffer, 2> buffers_;
};

} // namespace shoal::detail
