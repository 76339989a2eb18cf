#pragma once

#include <shoal/kernel/detail/memory.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace shoal::detail {

/// One cell per entity index, in pages that exist only where they were reserved. A cell starts as `Cell{}`.
template <class Cell>
class PagedArray {
public:
    PagedArray() = default;
    PagedArray(const PagedArray& other) : pages_(other.pages_.size()) {
        std::ranges::transform(other.pages_, pages_.begin(), [](const std::unique_ptr<Page>& page) {
            return page ? std::make_unique<Page>(*page) : nullptr;
        });
    }
    PagedArray(PagedArray&&) noexcept = default;
    /// Not by value and noexcept: g++ would then take the assignment of an array of these for noexcept too.
    PagedArray& operator=(const PagedArray& other) {
        pages_ = PagedArray(other).pages_;
        return *this;
    }
    PagedArray& operator=(PagedArray&&) noexcept = default;
    ~PagedArray() = default;

    [[nodiscard]] bool is_reserved(std::uint32_t index) const noexcept {
        return index / page_size < pages_.size() && pages_[index / page_size];
    }
    [[nodiscard]] Cell get(std::uint32_t index) const noexcept { return is_reserved(index) ? cell(index) : Cell{}; }
    void prefetch(std::uint32_t index) const noexcept {
        if (is_reserved(index)) {
            fetch_soon(&cell(index));
        }
    }
    /// It must have been reserved.
    [[nodiscard]] Cell& operator[](std::uint32_t index) noexcept { return cell(index); }

    void reserve(std::uint32_t index) {
        if (!is_reserved(index)) [[unlikely]] {
            add_page(index / page_size);
        }
    }

    /// Frees the pages that hold only `Cell{}`.
    void trim() noexcept {
        for (std::unique_ptr<Page>& page : pages_) {
            if (page && std::ranges::all_of(*page, [](const Cell& cell) { return cell == Cell{}; })) {
                page.reset();
            }
        }
    }

private:
    static constexpr std::size_t page_size = 1024;
    using Page = std::array<Cell, page_size>;

    [[nodiscard]] Cell& cell(std::uint32_t index) const noexcept {
        return (*pages_[index / page_size])[index % page_size];
    }
    [[gnu::noinline]] void add_page(std::size_t page) {
        if (page >= pages_.size()) {
            pages_.resize(page + 1);
        }
        pages_[page] = std::make_unique<Page>();
    }

    std::vector<std::unique_ptr<Page>> pages_;
};

} // namespace shoal::detail
