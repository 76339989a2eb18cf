#pragma once

#include <atomic>
#include <chrono>

namespace shoal::detail {

/// Adds up the time that tasks spend working, on whichever threads. It decides only where a step runs, never what it
/// computes.
class WorkMeter {
public:
    /// Runs `work`, and if `meter` is not null adds its time.
    static void measure(WorkMeter* meter, const auto& work) {
        if (meter == nullptr) {
            work();
            return;
        }
        const auto start = std::chrono::steady_clock::now();
        work();
        const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
        meter->nanoseconds_.fetch_add(time.count(), std::memory_order_relaxed);
    }

    [[nodiscard]] std::chrono::nanoseconds take() noexcept {
        return std::chrono::nanoseconds(nanoseconds_.exchange(0));
    }

private:
    std::atomic<std::chrono::nanoseconds::rep> nanoseconds_{0};
};

} // namespace shoal::detail
