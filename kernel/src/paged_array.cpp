#include <shoal/kernel/detail/paged_array.hpp>

namespace shoal::detail {

std::byte* PageTable::add(std::size_t page, std::size_t page_bytes) {
    pages_.resize(std::max(pages_.size(), page + 1));
    if (slabs_.empty() || used_bytes_ + page_bytes > slab_bytes_) {
        const std::size_t doubled = slabs_.empty() ? page_bytes : 2 * slab_bytes_;
        const std::size_t bytes =
            doubled < huge_page / 2 ? doubled : std::min(round_up(doubled, huge_page), 8 * huge_page);
        slabs_.push_back(Allocation(allocate(bytes)));
        slab_bytes_ = bytes;
        used_bytes_ = 0;
    }
    return pages_[page] = slabs_.back().get() + std::exchange(used_bytes_, used_bytes_ + page_bytes);
}

} // namespace shoal::detail
