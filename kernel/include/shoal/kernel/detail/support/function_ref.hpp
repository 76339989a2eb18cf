#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace shoal::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable: it carries a lambda into the untyped core without allocating.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
public:
    template <std::invocable<Args...> Callable>
        requires(!std::same_as<Callable, FunctionRef>)
    FunctionRef(const Callable& callable) noexcept
        : callable_(static_cast<const void*>(std::addressof(callable))),
          call_([](const void* target, Args... args) -> Result {
              return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
          }) {}

    Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

private:
    const void* callable_;
    Result (*call_)(const void*, Args...);
};

} // namespace shoal::detail
