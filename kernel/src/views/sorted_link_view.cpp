#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

namespace shoal::detail {

bool SortedLinkView::follow(Indices near, bool are_scattered, std::uint32_t* __restrict far) const noexcept {
    // A table of this size stays in a core's own cache, so prefetching it would gain nothing.
    constexpr std::size_t most_cached_bytes = std::size_t{512} << 10U;
    const auto fetch = [view = *this](std::size_t index) {
        fetch_soon(view.starts_ + view.place_of(static_cast<std::uint32_t>(index)));
    };
    if (!are_scattered) {
        // The indices mostly ascend, so this is where the next call will read.
        for (std::size_t i = 0; i < near.size(); i += cache_line / sizeof(std::uint32_t)) {
            fetch(near[i] + near.size());
        }
    } else if (count_ * sizeof(std::uint32_t) > most_cached_bytes) {
        std::ranges::for_each(near, fetch);
    }
    // Adding 1 carries into the upper half only for `not_found`.
    std::uint64_t carries = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0, size = near.size(); i < size; ++i) {
        far[i] = starts_[place_of(near[i])];
        carries |= std::uint64_t{far[i]} + 1;
    }
    return carries <= not_found;
}

} // namespace shoal::detail
