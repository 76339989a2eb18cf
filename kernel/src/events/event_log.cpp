#include "event_log.hpp"

namespace shoal::detail {

EventLog::~EventLog() {
    for (std::size_t i = 0; holds_values_ && i < rescues_.size(); ++i) {
        rescues_[i].type->destroy(rescues_[i].place);
    }
}

std::uint32_t EventLog::add(const Occurrence& event) {
    events_.push_back(event);
    return static_cast<std::uint32_t>(events_.size() - 1);
}

const void* EventLog::plan_rescue(ComponentRef ref, TypeId component, const TypeInfo& type) {
    rescues_.push_back({ref, component, &type, memory_.allocate(std::max<std::size_t>(1, type.size), type.alignment)});
    return rescues_.back().place;
}

void EventLog::rescue_values() noexcept {
    for (const Rescue& rescue : rescues_) {
        rescue.ref.archetype->take(rescue.component, *rescue.type, rescue.ref.row, rescue.place);
    }
    holds_values_ = true;
}

void EventLog::fire(Dispatcher& dispatcher) const {
    std::vector<Entity> dying;
    for (const Occurrence& event : events_) {
        if (event.type == not_found) {
            dying.push_back(event.entity);
            continue;
        }
        dispatcher.fire_deaths(dying);
        dispatcher.fire(event);
    }
    dispatcher.fire_deaths(dying);
}

} // namespace shoal::detail
