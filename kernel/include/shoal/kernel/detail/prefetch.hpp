#pragma once

#include <shoal/kernel/detail/archetype.hpp>

#include <cstddef>
#include <cstdint>

namespace shoal::detail {

/// A loop works through its block in strips of this many rows.
inline constexpr std::size_t strip_rows = 32;
inline constexpr std::size_t strips_per_block = block_rows / strip_rows;

/// One loop's share of fetching the next block, a few cache lines before each strip, so that memory is busy while the
/// core computes. Fetching a whole share between two loops overruns the core's miss buffers and is a third slower.
struct Prefetch {
    const std::byte* next_block = nullptr;
    /// Offsets into it.
    const std::uint32_t* lines = nullptr;
    std::size_t lines_per_strip = 0;

    void issue(std::size_t strips) noexcept {
        for (const std::uint32_t* end = lines + (strips * lines_per_strip); lines != end; ++lines) {
            // Into the second-level cache, which can have more misses in flight: a third faster on Zen 4.
            __builtin_prefetch(next_block + *lines, 0, 2);
        }
    }
};

} // namespace shoal::detail
