#pragma once

// What a hook or an observer takes. Its one parameter says which event it is for. The world is frozen: values may be
// read and modified, and other changes go through `commands`. The references last for the call.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/iteration/signature.hpp>

#include <functional>
#include <optional>
#include <tuple>

namespace shoal {

enum class EventKind : std::uint8_t { add, replace, remove, relate, unrelate, emit };

/// Names an observer, in its world and in that world's copies.
enum class ObserverId : std::uint64_t {};

/// The entity gained a T.
template <detail::Value T>
struct OnAdd {
    Entity entity;
    const T& value;
    World& world;
    Commands& commands;
};

/// A T was inserted on an entity that had one.
template <detail::Value T>
struct OnReplace {
    Entity entity;
    const T& value;
    const T& old_value;
    World& world;
    Commands& commands;
};

/// The entity lost its T, or is dying. If so, it keeps its components until the event is over.
template <detail::Value T>
struct OnRemove {
    Entity entity;
    const T& value;
    World& world;
    Commands& commands;
};

/// A link was made from the entity to `target`.
template <detail::Value R>
struct OnRelate {
    Entity entity;
    Entity target;
    const R& value;
    World& world;
    Commands& commands;
};

/// The link from the entity to `target` was unrelated or replaced, or one of its ends is dying.
template <detail::Value R>
struct OnUnrelate {
    Entity entity;
    Entity target;
    const R& value;
    World& world;
    Commands& commands;
};

/// An E was emitted at the entity, which may be null.
template <detail::Value E>
struct OnEmit {
    Entity entity;
    const E& value;
    World& world;
    Commands& commands;
};

/// A world emits it, at no entity, once all its values have arrived together. They fire no `OnAdd`.
struct Restored {
    /// In a rollback, a world is given one of its own copies. A `copy` hears this itself, and its original doesn't.
    enum class Cause : std::uint8_t { load, copy, rollback };

    Cause cause;
};

namespace detail {

/// One event, as the core knows it.
struct Occurrence {
    EventKind kind;
    TypeId type;
    Entity entity;
    /// The far end of a link.
    Entity target;
    const void* value;
    /// The one that was replaced.
    const void* old_value;
};

using Listener = std::function<void(const Occurrence&, World&, Commands&)>;

template <Value T, EventKind Kind>
struct EventOf {
    using Type = T;
    static constexpr EventKind kind = Kind;
};

template <class Event>
struct EventTraits;
template <class T>
struct EventTraits<OnAdd<T>> : EventOf<T, EventKind::add> {};
template <class T>
struct EventTraits<OnReplace<T>> : EventOf<T, EventKind::replace> {};
template <class T>
struct EventTraits<OnRemove<T>> : EventOf<T, EventKind::remove> {};
template <class T>
struct EventTraits<OnRelate<T>> : EventOf<T, EventKind::relate> {};
template <class T>
struct EventTraits<OnUnrelate<T>> : EventOf<T, EventKind::unrelate> {};
template <class T>
struct EventTraits<OnEmit<T>> : EventOf<T, EventKind::emit> {};

template <class Arguments>
inline constexpr bool is_one_event = false;
template <class Argument>
inline constexpr bool is_one_event<TypeList<Argument>> = requires { EventTraits<std::remove_cvref_t<Argument>>::kind; };

/// A listener, and what it listens to.
struct Subscription {
    const TypeInfo& type;
    EventKind kind;
    Listener listener;
};

template <class Event>
Event make_event(const Occurrence& event, World& world, Commands& commands) noexcept {
    using T = typename EventTraits<Event>::Type;
    const T& value = *static_cast<const T*>(event.value);
    if constexpr (requires(Event& made) { made.old_value; }) {
        return {event.entity, value, *static_cast<const T*>(event.old_value), world, commands};
    } else if constexpr (requires(Event& made) { made.target; }) {
        return {event.entity, event.target, value, world, commands};
    } else {
        return {event.entity, value, world, commands};
    }
}

template <class Body, class... Arguments>
Subscription subscription(Body body, TypeList<Arguments...> /*arguments*/) {
    static_assert(is_one_event<TypeList<Arguments...>>,
                  "a hook or an observer takes one parameter: OnAdd<T>, OnReplace<T>, OnRemove<T>, OnRelate<R>, "
                  "OnUnrelate<R> or OnEmit<E>");
    static_assert(std::copy_constructible<Body>, "a hook or an observer is copied with its world: hold what can't be "
                                                 "copied in a std::shared_ptr");
    using Event = std::remove_cvref_t<std::tuple_element_t<0, std::tuple<Arguments...>>>;
    return {component_info<typename EventTraits<Event>::Type>(), EventTraits<Event>::kind,
            [body = std::move(body)](const Occurrence& occurrence, World& world, Commands& commands) mutable {
                auto event = make_event<Event>(occurrence, world, commands);
                body(event);
            }};
}

template <class Body>
Subscription subscription(Body body) {
    return subscription(std::move(body), decltype(arguments_of<Body>()){});
}

void set_hook(Storage& storage, Subscription hook);
/// With no entity, for all.
ObserverId observe(Storage& storage, std::optional<Entity> entity, Subscription observer);

} // namespace detail
} // namespace shoal
