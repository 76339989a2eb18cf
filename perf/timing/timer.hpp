#pragma once

#include <chrono>
#include <concepts>

namespace shoal::bench {

[[nodiscard]] double seconds_taken_by(const std::invocable auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace shoal::bench
