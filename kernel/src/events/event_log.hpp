#pragma once

#include "dispatcher.hpp"

#include <memory_resource>

namespace shoal::detail {

/// The events of a batch or of a direct change, in order, with the old values that they must still show once the rows
/// have changed.
class EventLog {
public:
    EventLog() {} // NOLINT(modernize-use-equals-default): its first memory needs no zeros.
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

    /// A direct change fits in here, and so allocates nothing.
    std::array<std::byte, 1024> first_memory_;
    std::pmr::monotonic_buffer_resource memory_{first_memory_.data(), first_memory_.size(),
                                                std::pmr::new_delete_resource()};
    std::pmr::vector<Occurrence> events_{&memory_};
    std::pmr::vector<Rescue> rescues_{&memory_};
    bool holds_values_ = false;
};

} // namespace shoal::detail
