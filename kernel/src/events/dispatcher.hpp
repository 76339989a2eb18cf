#pragma once

#include <shoal/kernel/detail/changes/command_buffer.hpp>
#include <shoal/kernel/detail/storage/storage.hpp>

#include <exception>
#include <optional>
#include <set>

namespace shoal::detail {

/// Calls `visit(event)` for the link that an edit removed, and then for the one that it added.
void for_each_link_event(TypeId relation, const LinkTable& table, LinkEdit edit,
                         const std::invocable<const Occurrence&> auto& visit) {
    for (const auto& [kind, link] :
         {std::pair(EventKind::unrelate, edit.removed), std::pair(EventKind::relate, edit.added)}) {
        if (link != not_found) {
            visit(Occurrence{kind, relation, table.entity(link, as_source), table.entity(link, as_target),
                             table.payload(link), nullptr});
        }
    }
}

/// Calls hooks and observers, and keeps what they queue. The world must be frozen. One that throws doesn't keep the
/// others from running, so that none misses an event.
class Dispatcher {
public:
    explicit Dispatcher(Storage& storage, bool calls_observers = true)
        : storage_(storage), calls_observers_(calls_observers) {
        ++storage_.unfinished_changes;
    }
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    ~Dispatcher() { --storage_.unfinished_changes; }

    /// With a null `value`, it is the one in the entity's row.
    void fire(Occurrence event);
    /// For an event that has its value.
    void notify(const Occurrence& event) noexcept;
    /// The loss of each component and link that these entities have, children first. It empties the list.
    void fire_deaths(std::vector<Entity>& dying);
    /// The same for one entity.
    void fire_death(Entity entity);

    /// Applies what the listeners have queued, batch after batch, and then passes on the first exception of any.
    void settle(const LoopRunner& runner = {}) {
        if (has_commands()) {
            apply_queued(runner);
        }
        storage_.listeners.sweep();
        if (first_error_) {
            std::rethrow_exception(first_error_);
        }
    }

    /// Starts a new batch.
    [[nodiscard]] CommandBuffer take_commands() noexcept;
    [[nodiscard]] bool has_commands() const noexcept { return queued_ && !queued_->commands().empty(); }
    [[nodiscard]] const std::exception_ptr& first_error() const noexcept { return first_error_; }

private:
    void call(const Listener& listener, const Occurrence& event) noexcept;
    void apply_queued(const LoopRunner& runner);
    void fire_unlinks(TypeId relation, const LinkTable& table, Entity entity);

    Storage& storage_;
    bool calls_observers_;
    /// Both ends of a link may be dying.
    std::set<std::pair<TypeId, LinkId>> fired_links_;
    std::exception_ptr first_error_;
    /// Made when the first listener is called.
    std::optional<CommandBuffer> queued_;
};

} // namespace shoal::detail
