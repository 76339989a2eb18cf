#pragma once

#include <shoal/kernel/detail/support/function_ref.hpp>

#include <algorithm>
#include <cstddef>

namespace shoal {

/// How code that starts no threads borrows its caller's. This base runs loops on the calling thread; `Executor` runs
/// them in parallel.
class LoopRunner {
public:
    LoopRunner() = default;
    LoopRunner(const LoopRunner&) = delete;
    LoopRunner& operator=(const LoopRunner&) = delete;
    virtual ~LoopRunner() = default;

    /// How many threads it can really use.
    [[nodiscard]] virtual std::size_t threads() const noexcept { return 1; }

    /// Calls `task(i)` once for each i below `count` and returns when all are done. If several throw, the exception
    /// of the lowest i is passed on.
    virtual void run(std::size_t count, detail::FunctionRef<void(std::size_t)> task) const;
};

namespace detail {

constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) noexcept {
    return (count / divisor) + (count % divisor != 0 ? 1 : 0);
}

/// Calls `task(first, last)` on pieces of [0, count). The cuts don't depend on the runner, so neither does rounding.
void run_in_pieces(const LoopRunner& runner, std::size_t count, std::size_t piece_size,
                   FunctionRef<void(std::size_t, std::size_t)> task);

} // namespace detail
} // namespace shoal
