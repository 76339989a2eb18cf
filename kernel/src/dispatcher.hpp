#pragma once

#include <shoal/kernel/detail/command_buffer.hpp>
#include <shoal/kernel/detail/storage.hpp>

#include <exception>
#include <set>

namespace shoal::detail {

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
    /// The loss of each component and link that these entities have, children first. It empties the list.
    void fire_deaths(std::vector<Entity>& dying);

    /// Starts a new batch.
    [[nodiscard]] CommandBuffer take_commands() noexcept;
    [[nodiscard]] bool has_commands() const noexcept { return !queued_.commands().empty(); }
    [[nodiscard]] const std::exception_ptr& first_error() const noexcept { return first_error_; }

private:
    void call(const Listener& listener, const Occurrence& event) noexcept;
    void fire_death(Entity entity);
    void fire_unlinks(TypeId relation, const LinkTable& table, Entity entity);

    Storage& storage_;
    bool calls_observers_;
    bool is_open_ = false;
    /// Both ends of a link may be dying.
    std::set<std::pair<TypeId, LinkId>> fired_links_;
    std::exception_ptr first_error_;
    CommandBuffer queued_;
};

} // namespace shoal::detail
