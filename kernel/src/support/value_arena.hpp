#pragma once

#include <shoal/kernel/detail/support/memory.hpp>

#include <algorithm>
#include <cstdint>

namespace shoal::detail {

/// A bump allocator for values that end together. They never move, since they need not be movable as bytes.
class ValueArena {
public:
    [[nodiscard]] std::byte* allocate(std::size_t size, std::size_t alignment) {
        const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(next_)) & (alignment - 1);
        if (padding + size >= room_) [[unlikely]] {
            return start_page(size, alignment);
        }
        room_ -= padding + size;
        return std::exchange(next_, next_ + padding + size) + padding;
    }

    /// Forgets the values, and keeps the newest page.
    void clear() noexcept {
        if (pages_.size() > 1) [[unlikely]] {
            pages_.erase(pages_.begin(), pages_.end() - 1);
        }
        if (!pages_.empty()) {
            next_ = pages_.back().get();
            room_ = page_size_;
        }
    }

private:
    [[gnu::noinline]] std::byte* start_page(std::size_t size, std::size_t alignment) {
        constexpr std::size_t smallest_page = 256;
        constexpr std::size_t largest_doubled_page = std::size_t{1} << 20U;
        const std::size_t page_size =
            std::max(size + 1, std::clamp(2 * page_size_, smallest_page, largest_doubled_page));
        pages_.push_back(allocate_owned(page_size, alignment));
        page_size_ = page_size;
        next_ = pages_.back().get() + size;
        room_ = page_size - size;
        return pages_.back().get();
    }

    std::byte* next_ = nullptr;
    std::size_t room_ = 0;
    std::size_t page_size_ = 0;
    std::vector<Allocation> pages_;
};

} // namespace shoal::detail
