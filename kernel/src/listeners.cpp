#include <shoal/kernel/detail/listeners.hpp>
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
    Observers added{{key, std::move(observer)}};
    keys_.emplace(key.id, key);
    observers_.merge(added); // It can't fail, so running out of memory leaves no half.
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
    --by_type_[observer->first.type].count;
    --count_;
    return observers_.erase(observer);
}

void Listeners::sweep() noexcept {
    for (const auto& [id, key] : stopped_) {
        if (const auto found = observers_.find(key); found != observers_.end()) {
            erase(found);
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
        const Entity entity = observer->first.entity;
        observer = !entity || is_alive(entity) ? std::next(observer) : erase(observer);
    }
}

const Listener* Listeners::hook(const Occurrence& event) const noexcept {
    const Listener& slot = by_type_[event.type].hooks[static_cast<std::size_t>(event.kind)];
    return slot ? &slot : nullptr;
}

void Listeners::for_each_observer(const Occurrence& event, FunctionRef<void(const Listener&)> visit) const {
    const auto visit_those_of = [&](Entity entity) {
        const Key last{entity, event.type, event.kind, ObserverId{last_id_}};
        for (auto observer = observers_.lower_bound({entity, event.type, event.kind, {}});
             observer != observers_.end() && observer->first <= last; ++observer) {
            if (!stopped_.contains(observer->first.id)) {
                visit(observer->second);
            }
        }
    };
    visit_those_of({});
    if (event.entity) {
        visit_those_of(event.entity);
    }
}

} // namespace shoal::detail
