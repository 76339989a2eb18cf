#pragma once

// A world's hooks and observers.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/types/by_type.hpp>
#include <shoal/kernel/entity.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <map>

namespace shoal {

class Commands;
class World;

enum class EventKind : std::uint8_t { add, replace, remove, relate, unrelate, emit };

/// Names an observer, in its world and in that world's copies.
enum class ObserverId : std::uint64_t {};

namespace detail {

inline constexpr std::size_t event_kind_count = 6;

/// One event, as the core knows it.
struct Occurrence {
    EventKind kind;
    TypeId type;
    Entity entity;
    /// A link's.
    Entity target;
    const void* value;
    /// The one that was replaced.
    const void* old_value;
};

using Listener = std::function<void(const Occurrence&, World&, Commands&)>;

class Listeners {
public:
    Listeners() = default;
    Listeners(const Listeners& other, const TypeRegistry& types);

    /// False as long as there is no hook and no observer.
    [[nodiscard]] bool any() const noexcept { return count_ != 0; }
    /// Whether any event of the type has a listener, on whatever entity.
    [[nodiscard]] bool watches(TypeId type) const noexcept {
        const Audience* audience = by_type_.find(type);
        return audience != nullptr && audience->count != 0;
    }
    /// A superset of those that `watches` is true for, in the order in which one death's events fire.
    [[nodiscard]] std::span<const TypeId> types() const noexcept { return by_type_.types(); }

    /// Throws if the type has that hook.
    void set_hook(const TypeRegistry& types, TypeId type, EventKind kind, Listener hook);
    /// A null `entity` stands for all.
    ObserverId observe(const TypeRegistry& types, TypeId type, EventKind kind, Entity entity, Listener observer);
    /// False if there is no such observer. It is safe while events fire, since nothing is destroyed before `sweep`.
    bool stop(ObserverId id);
    void sweep() noexcept {
        if (!stopped_.empty()) {
            erase_stopped();
        }
    }
    /// Drops the observers of a dying entity.
    void forget(Entity entity) noexcept;

    /// Drops those of every entity that is not alive.
    void forget_all_but(FunctionRef<bool(Entity)> is_alive) noexcept;

    /// Null if there is none.
    [[nodiscard]] const Listener* hook(const Occurrence& event) const noexcept;
    /// Those of all entities and then those of the event's own, each in the order in which they were added.
    void for_each_observer(const Occurrence& event, FunctionRef<void(const Listener&)> visit) const;

private:
    struct Observer {
        ObserverId id;
        Listener listener;
    };

    struct Audience {
        std::array<Listener, event_kind_count> hooks;
        /// By kind of event: the observers of all entities, oldest first, and how many observe one entity.
        std::array<std::vector<Observer>, event_kind_count> observers;
        std::array<std::size_t, event_kind_count> entity_observer_counts{};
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

    void erase_stopped() noexcept;
    [[nodiscard]] bool is_stopped(ObserverId id) const noexcept { return !stopped_.empty() && stopped_.contains(id); }
    Observers::iterator erase(Observers::iterator observer) noexcept;

    ByType<Audience> by_type_;
    Observers observers_;
    std::map<ObserverId, Key> keys_;
    std::map<ObserverId, Key> stopped_;
    std::uint64_t last_id_ = 0;
    std::size_t count_ = 0;
};

} // namespace detail
} // namespace shoal
