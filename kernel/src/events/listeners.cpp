#include "listeners.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {

Listeners::Listeners(const Listeners& other, const TypeRegistry& types)
    : hides_prefabs(other.hides_prefabs), by_type_(other.by_type_, types), observers_(other.observers_),
      keys_(other.keys_), stopped_(other.stopped_), last_id_(other.last_id_), count_(other.count_) {}

void Listeners::set_hook(const TypeRegistry& types, TypeId type, EventKind kind, Listener hook) {
    constexpr std::array<const char*, event_kind_count> names{"add", "replace", "remove", "relate", "unrelate", "emit"};
    Audience& audience = by_type_.find_or_add(type, types);
    Listener& slot = audience[kind].hook;
    if (slot) {
        throw Error(name_of(types[type]) + " already has its one " + names[static_cast<std::size_t>(kind)] +
                    " hook: add an observer instead");
    }
    slot = std::move(hook);
    ++audience.count;
    ++count_;
}

ObserverId Listeners::observe(const TypeRegistry& types, TypeId type, EventKind kind, Entity entity,
                              Listener observer) {
    Audience& audience = by_type_.find_or_add(type, types);
    const Key key{entity, type, kind, ObserverId{++last_id_}};
    // All memory is taken first, so that running out of it leaves no half.
    if (entity) {
        Observers added{{key, std::move(observer)}};
        keys_.emplace(key.id, key);
        observers_.merge(added);
        ++audience[kind].entity_observer_count;
    } else {
        reserve_more(audience[kind].observers, 1);
        keys_.emplace(key.id, key);
        audience[kind].observers.push_back({key.id, std::move(observer)});
    }
    ++audience.count;
    ++count_;
    return key.id;
}

bool Listeners::stop(ObserverId id) {
    const auto found = keys_.find(id);
    return found != keys_.end() && stopped_.insert(*found).second;
}

Listeners::Observers::iterator Listeners::erase(Observers::iterator observer) noexcept {
    keys_.erase(observer->first.id);
    Audience& audience = by_type_[observer->first.type];
    --audience[observer->first.kind].entity_observer_count;
    --audience.count;
    --count_;
    return observers_.erase(observer);
}

void Listeners::sweep() noexcept {
    for (const auto& [id, key] : stopped_) {
        if (const auto found = observers_.find(key); found != observers_.end()) {
            erase(found);
        } else if (!key.entity) {
            Audience& audience = by_type_[key.type];
            std::vector<Observer>& observers = audience[key.kind].observers;
            observers.erase(std::ranges::lower_bound(observers, id, {}, &Observer::id));
            keys_.erase(id);
            --audience.count;
            --count_;
        }
    }
    stopped_.clear();
}

void Listeners::forget(Entity entity) noexcept {
    auto observer = observers_.lower_bound({entity, 0, {}, {}});
    while (observer != observers_.end() && observer->first.entity == entity) {
        observer = erase(observer);
    }
}

void Listeners::attach_to(EntityAllocator& entities) {
    for (auto observer = observers_.begin(); observer != observers_.end();) {
        if (const Entity entity = observer->first.entity; entities.is_alive(entity)) {
            entities.keep_extras();
            entities.add_extra(entity.index, own_observers);
            ++observer;
        } else {
            observer = erase(observer);
        }
    }
}

void Listeners::for_each_own_observer(const Occurrence& event, FunctionRef<void(const Listener&)> visit) const {
    const Key last{event.entity, event.type, event.kind, ObserverId{last_id_}};
    for (auto observer = observers_.lower_bound({event.entity, event.type, event.kind, {}});
         observer != observers_.end() && observer->first <= last; ++observer) {
        if (!is_stopped(observer->first.id)) {
            visit(observer->second);
        }
    }
}

} // namespace shoal::detail
