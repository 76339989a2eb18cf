#pragma once

#include <shoal/scheduler/settings.hpp>

#include <string>
#include <vector>

namespace test {

/// Tests are ten times slower then, and repeat less.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// Each thread count and partitioner meets fusion on and off, and small and large grains.
inline std::vector<shoal::Settings> varied_settings() {
    using enum shoal::Partitioner;
    if (is_sanitized) {
        return {{.threads = 1, .grain = 4},
                {.threads = 2, .partitioner = affinity, .fusion = false},
                {.threads = 7, .partitioner = simple}};
    }
    return {{.threads = 1, .fusion = false},
            {.threads = 1, .grain = 4},
            {.threads = 2},
            {.threads = 2, .grain = 3, .partitioner = simple, .fusion = false},
            {.threads = 2, .grain = 2, .partitioner = fixed},
            {.threads = 2, .partitioner = affinity, .fusion = false},
            {.threads = 7, .grain = 1000, .fusion = false},
            {.threads = 7, .partitioner = simple},
            {.threads = 7, .partitioner = fixed, .fusion = false},
            {.threads = 7, .grain = 5, .partitioner = affinity}};
}

inline std::string describe(const shoal::Settings& settings) {
    return std::to_string(settings.threads) + " threads, grain " + std::to_string(settings.grain) + ", partitioner " +
           std::to_string(static_cast<int>(settings.partitioner)) + (settings.fusion ? ", fused" : ", not fused");
}

} // namespace test
