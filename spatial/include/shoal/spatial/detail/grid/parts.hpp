#pragma once

// Writing to scattered cells from several threads. Each task owns a range of cells, and picks out the items for them in
// their order. So no cell's result depends on how many tasks there are.

#include <shoal/kernel/loop_runner.hpp>

#include <array>
#include <cstdint>

namespace shoal::detail {

/// The keys from `low` up to `low + count`.
struct KeyRange {
    [[nodiscard]] bool has(std::uint32_t key) const noexcept { return key - low < count; }

    std::uint32_t low;
    std::uint32_t count;
};

/// Calls `task(range)` in parallel, for ranges that share out the keys below `key_count`. Each task may have to read
/// all the items, so there are no more tasks than threads.
void run_on_key_ranges(const LoopRunner& runner, std::size_t key_count, std::size_t items,
                       const std::invocable<KeyRange> auto& task) {
    constexpr std::size_t fewest_items_per_task = 16'384;
    const std::size_t tasks = std::clamp<std::size_t>(items / fewest_items_per_task, 1, runner.threads());
    run_in_pieces(runner, key_count, divide_up(key_count, tasks), [&](std::size_t first, std::size_t last) {
        task(KeyRange{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last - first)});
    });
}

/// Calls `visit(i)`, in order, for each i from `first` up to `last` whose `key(i)` is in the range. They are listed
/// first, since a branch on each would be mispredicted.
void visit_in_range(KeyRange range, std::size_t first, std::size_t last, const std::invocable<std::size_t> auto& key,
                    const std::invocable<std::size_t> auto& visit) {
    constexpr std::size_t batch = 512;
    for (; first < last; first += batch) {
        std::array<std::uint16_t, batch> chosen;
        std::size_t count = 0;
        for (std::size_t i = 0, length = std::min(batch, last - first); i < length; ++i) {
            chosen[count] = static_cast<std::uint16_t>(i);
            count += range.has(key(first + i)) ? 1 : 0;
        }
        for (std::size_t i = 0; i < count; ++i) {
            visit(first + chosen[i]);
        }
    }
}

} // namespace shoal::detail
