#include <shoal/kernel/detail/events/listeners.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

Listeners::Listeners(const Listeners& other, const TypeRegistry& types)
    : by_type_(other.by_type_, types), observers_(other.observers_), keys_(other.keys_), stopped_(other.stopped_),
      last_id_(other.last_id_), count_(other.count_) {}

void Listeners::set_hook(const TypeRegistry& types, TypeId type, EventKind kind, Listener hook) {
    constexpr std::array<const char*, event_kind_count> names{"add", "replace", "remove", "relate", "unrelate", "emit"};
    Audience& audience = by_type_.find_or_add(type, types);
    Listener& slot = audience.hooks[static_cast<std::size_t>(kind)];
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
    const auto index = static_cast<std::size_t>(kind);
    // All memory is taken first, so that running out of it leaves no half.
    if (entity) {
        Observers added{{key, std::move(observer)}};
        keys_.emplace(key.id, key);
        observers_.merge(added);
        ++audience.entity_observer_counts[index];
    } else {
        reserve_more(audience.observers[index], 1);
        keys_.emplace(key.id, key);
        audience.observers[index].push_back({key.id, std::move(observer)});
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
    --audience.entity_observer_counts[static_cast<std::size_t>(observer->first.kind)];
    --audience.count;
    --count_;
    return observers_.erase(observer);
}

void Listeners::erase_stopped() noexcept {
    for (const auto& [id, key] : stopped_) {
        if (const auto found = observers_.find(key); found != observers_.end()) {
            erase(found);
        } else if (!key.entity) {
            Audience& audience = by_type_[key.type];
            std::vector<Observer>& observers = audience.observers[static_cast<std::size_t>(key.kind)];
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

void Listeners::forget_all_but(FunctionRef<bool(Entity)> is_alive) noexcept {
    for (auto observer = observers_.begin(); observer != observers_.end();) {
        observer = is_alive(observer->first.entity) ? std::next(observer) : erase(observer);
    }
}

const Listener* Listeners::hook(const Occurrence& event) const noexcept {
    const Listener& slot = by_type_[event.type].hooks[static_cast<std::size_t>(event.kind)];
    return slot ? &slot : nullptr;
}

void Listeners::for_each_observer(const Occurrence& event, FunctionRef<void(const Listener&)> visit) const {
    const Audience& audience = by_type_[event.type];
    const auto index = static_cast<std::size_t>(event.kind);
    for (const auto& [id, listener] : audience.observers[index]) {
        if (!is_stopped(id)) {
            visit(listener);
        }
    }
    if (audience.entity_observer_counts[index] == 0) {
        return;
    }
    const Key last{event.entity, event.type, event.kind, ObserverId{last_id_}};
    for (auto observer = observers_.lower_bound({event.entity, event.type, event.kind, {}});
         observer != observers_.end() && observer->first <= last; ++observer) {
        if (!is_stopped(observer->first.id)) {
            visit(observer->second);
        }
    }
}

} // namespace shoal::detail
