#pragma once

#include <shoal/kernel/detail/support/owning_pointer.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/scheduler/settings.hpp>

#include <cstddef>

namespace shoal {

/// Runs loops on oneTBB, in the floating-point mode of the calling thread. Each schedule has one; make your own to
/// sort rows or build a spatial hash in parallel outside systems.
class Executor final : public LoopRunner {
public:
    explicit Executor(const Settings& settings = {});
    ~Executor() override;

    [[nodiscard]] std::size_t threads() const noexcept override;
    void run(std::size_t count, detail::FunctionRef<void(std::size_t)> task) const override;

private:
    friend detail::Arena;

    detail::OwningPointer<detail::Arena> arena_;
};

} // namespace shoal
