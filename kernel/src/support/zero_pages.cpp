#include "zero_pages.hpp"

#include <shoal/kernel/detail/support/memory.hpp>

#include <cstdint>
#include <cstring>

namespace shoal::detail {

void discard_zero_pages(std::span<std::byte> all, std::span<const std::byte> part) noexcept {
    constexpr std::size_t page = largest_small_page;
    const auto start = reinterpret_cast<std::uintptr_t>(all.data());
    const auto from = reinterpret_cast<std::uintptr_t>(part.data());
    for (std::uintptr_t at = std::max(round_up(start, page), from - (from % page));
         at < from + part.size() && at + page <= start + all.size(); at += page) {
        std::byte* const bytes = &all[at - start];
        if (*bytes == std::byte{} && std::memcmp(bytes, bytes + 1, page - 1) == 0) {
            discard_pages(bytes, page);
        }
    }
}

} // namespace shoal::detail
