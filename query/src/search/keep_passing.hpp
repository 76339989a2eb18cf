#pragma once

// Filters a column with no branch.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace shoal::detail {

/// Writes `value_of(i)` for each i below `size` whose value passes, with no branch, and returns how many did. It may
/// write one cell more, though never beyond `size` of them.
///
/// Several are tested before any is stored. Some machines keep a load from overtaking a store whose address is not
/// known yet, and each test would then wait for the one before.
std::size_t keep_passing(std::size_t size, const std::invocable<std::size_t> auto& value_of,
                         const std::predicate<std::uint32_t> auto& passes, std::uint32_t* kept) {
    constexpr std::size_t group = 4;
    std::size_t count = 0;
    std::size_t first = 0;
    const auto keep_next = [&]<std::size_t Count>(std::array<std::uint32_t, Count> values) {
        std::array<std::size_t, Count> passed;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Count; ++i) {
            values[i] = static_cast<std::uint32_t>(value_of(first + i));
            passed[i] = passes(values[i]) ? 1 : 0;
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Count; ++i) {
            kept[count] = values[i];
            count += passed[i];
        }
    };
    for (; first + group <= size; first += group) {
        keep_next(std::array<std::uint32_t, group>{});
    }
    for (; first < size; ++first) {
        keep_next(std::array<std::uint32_t, 1>{});
    }
    return count;
}

} // namespace shoal::detail
