#pragma once

#include <shoal/scheduler/detail/stateful_parameter.hpp>

#include <concepts>
#include <memory>

namespace shoal {

/// A T of the system's own, which starts as `T{}` and lives in the world. The system visits its rows serially.
template <std::default_initializable T>
class SystemState {
public:
    T* operator->() const noexcept { return value_; }
    T& operator*() const noexcept { return *value_; }

private:
    friend Parameter<SystemState>;

    SystemState() = default;

    T* value_ = nullptr;
};

template <std::default_initializable T>
struct Parameter<SystemState<T>> : detail::StatefulParameter {
    static constexpr bool writes = true;

    static void declare(SystemAccess access) {
        StatefulParameter::declare(access);
        access.detail_uses().is_serial = true;
        access.detail_uses().add({&detail::type_info_of<T>, detail::Scope::own_state, true});
    }
    void attach(SystemContext context) {
        const auto construct = [](void* place) { ::new (place) T{}; };
        state_.value_ = static_cast<T*>(own_state(context.detail_state(), detail::type_info_of<T>, construct));
    }
    [[nodiscard]] SystemState<T> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return state_; }

private:
    SystemState<T> state_;
};

} // namespace shoal
