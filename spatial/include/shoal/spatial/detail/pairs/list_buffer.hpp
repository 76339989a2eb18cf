#pragma once

// A buffer that holds neighbour lists end to end, and keeps its size from one build to the next.

#include <shoal/kernel/detail/support/memory.hpp>

#include <algorithm>
#include <cstdint>

namespace shoal::detail {

/// Lets a vector load start at the last element, under any instruction set.
inline constexpr std::size_t load_slack = 16;

inline void make_room_after(Buffer<std::uint32_t>& lists, std::size_t end, std::size_t more) {
    if (lists.size() < end + more) {
        lists.resize(end + more + (end / 2));
    }
}

/// After this, a vector's worth can be read past the last list.
inline void pad_after(Buffer<std::uint32_t>& lists, std::size_t end) {
    lists.resize(std::max(lists.size(), end + load_slack));
    std::fill_n(&lists[end], load_slack, 0);
}

} // namespace shoal::detail
