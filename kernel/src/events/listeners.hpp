#pragma once

// A world's hooks and observers.

#include "storage/entity_allocator.hpp"
#include "types/by_type.hpp"

#include <shoal/kernel/events.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <map>

namespace shoal::detail {

inline constexpr std::size_t event_kind_count = 6;

class Listeners {
public:
    Listeners() = default;
    Listeners(const Listeners& other, const TypeRegistry& types);

    /// False as long as there is no hook and no observer.
    [[nodiscard]] bool any() const noexcept { return count_ != 0; }
    [[nodiscard]] bool any_of_one_entity() const noexcept { return !observers_.empty(); }
    /// Whether any event of the type has a listener, on whatever entity.
    [[nodiscard]] bool listens_to(TypeId type) const noexcept {
        const Audience* audience = by_type_.find(type);
        return audience != nullptr && audience->count != 0;
    }
    /// How many those are.
    [[nodiscard]] std::size_t count_for(TypeId type) const noexcept {
        return listens_to(type) ? by_type_[type].count : 0;
    }
    /// Whether that kind of event has a hook, or an observer of all entities.
    [[nodiscard]] bool listens_to(TypeId type, EventKind kind) const noexcept {
        const Audience* audience = by_type_.find(type);
        const auto nth = static_cast<std::size_t>(kind);
        return audience != nullptr && (audience->by_kind[nth].hook || !audience->by_kind[nth].observers.empty());
    }
    /// Whether the type has a hook for removing or unrelating.
    [[nodiscard]] bool has_last_hook(TypeId type) const noexcept {
        const Audience* audience = by_type_.find(type);
        return audience != nullptr && (audience->by_kind[static_cast<std::size_t>(EventKind::remove)].hook ||
                                       audience->by_kind[static_cast<std::size_t>(EventKind::unrelate)].hook);
    }
    /// A superset of those that `listens_to` is true for, in the order in which one death's events fire.
    [[nodiscard]] std::span<const TypeId> types() const noexcept { return by_type_.types(); }

    /// Throws if the type has that hook.
    void set_hook(const TypeRegistry& types, TypeId type, EventKind kind, Listener hook);
    /// A null `entity` stands for all.
    ObserverId observe(const TypeRegistry& types, TypeId type, EventKind kind, Entity entity, Listener observer);
    /// False if there is no such observer. It is safe while events fire, since nothing is destroyed before `sweep`.
    bool stop(ObserverId id);
    [[nodiscard]] bool has_stopped() const noexcept { return !stopped_.empty(); }
    /// Destroys the observers that were stopped.
    void sweep() noexcept;
    /// Drops the observers of a dying entity.
    void forget(Entity entity) noexcept;

    /// For a world that was loaded with another's listeners. It drops the observers of entities that are not alive.
    void attach_to(EntityAllocator& entities);

    /// Visits the event's hook, then the observers of all entities, and then its entity's own, each oldest first. The
    /// type must have had a listener.
    template <std::invocable<const Listener&> Visit>
    void for_each(const Occurrence& event, bool with_observers, const Visit& visit) const {
        const Audience::OfKind& audience = by_type_[event.type].by_kind[static_cast<std::size_t>(event.kind)];
        if (audience.hook) {
            visit(audience.hook);
        }
        for (const auto& [id, listener] :
             with_observers ? std::span(audience.observers) : std::span<const Observer>()) {
            if (!is_stopped(id)) {
                visit(listener);
            }
        }
        if (audience.entity_observer_count != 0 && with_observers) [[unlikely]] {
            for_each_own_observer(event, visit);
        }
    }

    /// The observer that keeps the trees of prefabs hidden is among them.
    bool hides_prefabs = false;

private:
    struct Observer {
        ObserverId id;
        Listener listener;
    };

    /// The listeners of one type.
    struct Audience {
        struct OfKind {
            Listener hook;
            /// The observers of all entities, oldest first.
            std::vector<Observer> observers;
            /// How many observe one entity.
            std::size_t entity_observer_count = 0;
        };

        OfKind& operator[](EventKind kind) noexcept { return by_kind[static_cast<std::size_t>(kind)]; }

        std::array<OfKind, event_kind_count> by_kind;
        std::size_t count = 0;
    };

    struct Key {
        Entity entity;
        TypeId type;
        EventKind kind;
        ObserverId id;

        friend std::strong_ordering operator<=>(const Key&, const Key&) = default;
    };

    /// Those of single entities.
    using Observers = std::map<Key, Listener>;

    void for_each_own_observer(const Occurrence& event, FunctionRef<void(const Listener&)> visit) const;
    [[nodiscard]] bool is_stopped(ObserverId id) const noexcept { return !stopped_.empty() && stopped_.contains(id); }
    Observers::iterator erase(Observers::iterator observer) noexcept;

    ByType<Audience> by_type_;
    Observers observers_;
    std::map<ObserverId, Key> keys_;
    std::map<ObserverId, Key> stopped_;
    std::uint64_t last_id_ = 0;
    std::size_t count_ = 0;
};

} // namespace shoal::detail
