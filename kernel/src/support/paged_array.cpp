#include <shoal/kernel/detail/support/paged_array.hpp>

namespace shoal::detail {

struct PageTable::Memory {
    std::vector<std::byte*> pages;
    std::vector<Allocation> slabs;
    // Of the newest slab.
    std::size_t slab_bytes = 0;
    std::size_t used_bytes = 0;
};

PageTable::PageTable() noexcept = default;

PageTable::PageTable(PageTable&& other) noexcept
    : pages_(std::exchange(other.pages_, {})), memory_(std::move(other.memory_)) {}

PageTable& PageTable::operator=(PageTable&& other) noexcept {
    std::swap(pages_, other.pages_);
    std::swap(memory_, other.memory_);
    return *this;
}

PageTable::~PageTable() = default;

std::byte* PageTable::add(std::size_t page, std::size_t page_bytes) {
    if (!memory_) {
        memory_ = make_owned<Memory>();
    }
    auto& [pages, slabs, slab_bytes, used_bytes] = *memory_;
    pages.resize(std::max(pages.size(), page + 1));
    pages_ = pages;
    if (slabs.empty() || used_bytes + page_bytes > slab_bytes) {
        const std::size_t doubled = slabs.empty() ? page_bytes : 2 * slab_bytes;
        const std::size_t bytes =
            doubled < huge_page / 2 ? doubled : std::min(round_up(doubled, huge_page), 8 * huge_page);
        slabs.push_back(allocate_owned(bytes));
        slab_bytes = bytes;
        used_bytes = 0;
    }
    return pages[page] = slabs.back().get() + std::exchange(used_bytes, used_bytes + page_bytes);
}

} // namespace shoal::detail
