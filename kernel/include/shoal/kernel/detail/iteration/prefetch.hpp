#pragma once

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <cstddef>
#include <cstdint>

namespace shoal::detail {

/// A loop works through its block in strips of this many rows.
inline constexpr std::size_t strip_rows = 32;
inline constexpr std::size_t strips_per_block = block_rows / strip_rows;

/// Cache lines are prefetched in pairs, which halves the work of finding them.
inline constexpr std::size_t prefetched_pair = 2 * cache_line;

/// The cache lines of later blocks that one loop prefetches. It asks for a few before each strip, so that memory is
/// busy while the core computes. Asking for all between two loops overruns the core's miss buffers, and is a third
/// slower. Each line is prefetched twice, into the second-level cache and then into the first, since the second level
/// can have more misses in flight. On Zen 4, either step alone is slower by a third or more.
struct Prefetch {
    /// The block to bring from memory into the second-level cache.
    const std::byte* far_block = nullptr;
    /// The block to bring from there into the first.
    const std::byte* near_block = nullptr;
    /// The offsets of the pairs of lines to fetch, in both blocks.
    const std::uint32_t* pairs = nullptr;
    std::size_t pairs_per_strip = 0;

    /// Prefetches for so many strips. One or two pairs take no loop, which would cost more than the prefetches.
    void issue(std::size_t strips) noexcept {
        std::size_t count = strips * pairs_per_strip;
        __asm__ volatile("" : "+r"(count)); // Or g++ copies the caller's loop for each case.
        if (count == 0) {
            return;
        }
        fetch(pairs[0]);
        if (count > 1) [[likely]] {
            fetch(pairs[1]);
            for (std::size_t i = 2; i < count; ++i) [[unlikely]] {
                fetch(pairs[i]);
            }
        }
        pairs += count;
    }

    [[gnu::always_inline]] void fetch(std::size_t pair) const noexcept {
        __builtin_prefetch(far_block + pair, 0, 2);
        __builtin_prefetch(near_block + pair, 0, 3);
        __builtin_prefetch(far_block + pair + cache_line, 0, 2);
        __builtin_prefetch(near_block + pair + cache_line, 0, 3);
    }
};

} // namespace shoal::detail
