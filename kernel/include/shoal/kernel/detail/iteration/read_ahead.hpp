#pragma once

#include <concepts>
#include <cstddef>

namespace shoal::detail {

/// Calls each stage on every index below `count`, `lead` indices behind the stage before it. So the early stages can
/// fetch, one level of loads after another, what the last will read, and the cache misses of many items overlap.
/// Out of line, it would reach all that the stages capture through memory, and take twice as long.
template <std::invocable<std::size_t>... Stages>
[[gnu::always_inline]] inline void run_staggered(std::size_t count, std::size_t lead, Stages&&... stages) {
    lead = lead < count ? lead : count;
    const std::size_t end = count + (lead * (sizeof...(Stages) - 1));
    for (std::size_t turn = 0; turn < end; ++turn) {
        std::size_t index = turn + lead; // Below 0, it wraps around past `count`.
        ((index -= lead, index < count ? static_cast<void>(stages(index)) : void()), ...);
    }
}

} // namespace shoal::detail
