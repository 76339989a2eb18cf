#pragma once

#include "dispatcher.hpp"

#include <memory_resource>

namespace shoal::detail {

/// A batch's events in command order, with the old values that they must still show once the rows have changed.
class EventLog {
public:
    EventLog() = default;
    EventLog(const EventLog&) = delete;
    EventLog& operator=(const EventLog&) = delete;
    ~EventLog();

    /// Returns its number.
    std::uint32_t add(const Occurrence& event);
    void add_death(Entity entity) { add({EventKind::remove, not_found, entity, {}, nullptr, nullptr}); }
    void set_value(std::uint32_t event, const void* value) noexcept { events_[event].value = value; }

    /// Returns where `rescue_values` will put what the row holds.
    [[nodiscard]] const void* plan_rescue(ComponentRef ref, TypeId component, const TypeInfo& type);
    /// Comes when nothing can fail any more, before any row changes.
    void rescue_values() noexcept;

    void fire(Dispatcher& dispatcher) const;

private:
    struct Rescue {
        ComponentRef ref;
        TypeId component;
        const TypeInfo* type;
        void* place;
    };

    std::vector<Occurrence> events_;
    std::vector<Rescue> rescues_;
    std::pmr::monotonic_buffer_resource old_values_{std::pmr::new_delete_resource()};
    bool holds_values_ = false;
};

} // namespace shoal::detail
