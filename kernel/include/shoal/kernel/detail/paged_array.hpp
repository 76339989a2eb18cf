#pragma once

#include <shoal/kernel/detail/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shoal::detail {

/// One cell per entity index, in pages that exist only where they were reserved. A cell starts as `Cell{}`.
template <class Cell>
class PagedArray {
public:
    [[nodiscard]] bool is_reserved(std::uint32_t index) const noexcept {
        return index / page_size < pages_.size() && !pages_[index / page_size].empty();
    }
    [[nodiscard]] Cell get(std::uint32_t index) const noexcept {
        return is_reserved(index) ? pages_[index / page_size][index % page_size] : Cell{};
    }
    void prefetch(std::uint32_t index) const noexcept {
        if (is_reserved(index)) {
            fetch_soon(&pages_[index / page_size][index % page_size]);
        }
    }
    /// It must have been reserved.
    [[nodiscard]] Cell& operator[](std::uint32_t index) noexcept {
        return pages_[index / page_size][index % page_size];
    }

    void reserve(std::uint32_t index) {
        if (!is_reserved(index)) [[unlikely]] {
            add_page(index / page_size);
        }
    }

    /// Frees the pages that hold only `Cell{}`.
    void trim() noexcept {
        for (std::vector<Cell>& page : pages_) {
            bool is_blank = true;
            for (const Cell& cell : page) {
                is_blank = is_blank && cell == Cell{};
            }
            if (is_blank) {
                page = std::vector<Cell>();
            }
        }
    }

private:
    static constexpr std::size_t page_size = 1024;

    [[gnu::noinline]] void add_page(std::size_t page) {
        if (page >= pages_.size()) {
            pages_.resize(page + 1);
        }
        pages_[page].resize(page_size);
    }

    std::vector<std::vector<Cell>> pages_;
};

} // namespace shoal::detail
