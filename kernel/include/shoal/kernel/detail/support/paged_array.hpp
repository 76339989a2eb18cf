#pragma once

#include <shoal/kernel/detail/support/memory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace shoal::detail {

/// Pages of one size, carved from slabs that double up to a few huge pages. If the pages came from the allocator one by
/// one, scattered reads would also miss the TLB.
class PageTable {
public:
    PageTable() noexcept;
    PageTable(PageTable&& other) noexcept;
    PageTable& operator=(PageTable&& other) noexcept;
    ~PageTable();

    [[nodiscard]] std::size_t size() const noexcept { return pages_.size(); }
    /// Null if it was never added.
    [[nodiscard]] std::byte* operator[](std::size_t page) const noexcept { return pages_[page]; }
    /// Its bytes are raw.
    std::byte* add(std::size_t page, std::size_t page_bytes);

private:
    struct Memory;

    /// Into `memory_`.
    std::span<std::byte* const> pages_;
    /// Behind a pointer, since snapshots note the size of an index, which holds such tables.
    OwningPointer<Memory> memory_;
};

/// One cell per entity index, in pages that exist only where they were reserved. A cell starts as `Cell{}`.
template <class Cell>
class PagedArray {
public:
    PagedArray() = default;
    PagedArray(const PagedArray& other) {
        copy_pages(other, [](const Cell* /*page*/) { return true; });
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
        return index / page_size < pages_.size() && pages_[index / page_size] != nullptr;
    }
    [[nodiscard]] Cell get(std::uint32_t index) const noexcept { return is_reserved(index) ? cell(index) : Cell{}; }
    void prefetch(std::uint32_t index) const noexcept {
        if (is_reserved(index)) {
            fetch_whole(cell(index));
        }
    }
    /// It must have been reserved.
    [[nodiscard]] Cell& operator[](std::uint32_t index) noexcept { return cell(index); }

    void reserve(std::uint32_t index) {
        if (!is_reserved(index)) [[unlikely]] {
            std::uninitialized_fill_n(add_page(index / page_size), page_size, Cell{});
        }
    }

    /// Frees the pages that hold only `Cell{}`.
    void trim() {
        PagedArray trimmed;
        trimmed.copy_pages(*this, [](const Cell* page) {
            return std::any_of(page, page + page_size, [](const Cell& cell) { return cell != Cell{}; });
        });
        *this = std::move(trimmed);
    }

private:
    static constexpr std::size_t page_size = 1024;

    [[nodiscard]] Cell& cell(std::uint32_t index) const noexcept {
        return reinterpret_cast<Cell*>(pages_[index / page_size])[index % page_size];
    }
    Cell* add_page(std::size_t page) { return reinterpret_cast<Cell*>(pages_.add(page, page_size * sizeof(Cell))); }

    void copy_pages(const PagedArray& other, const std::predicate<const Cell*> auto& is_kept) {
        for (std::size_t page = 0; page < other.pages_.size(); ++page) {
            const auto* cells = reinterpret_cast<const Cell*>(other.pages_[page]);
            if (cells != nullptr && is_kept(cells)) {
                std::uninitialized_copy_n(cells, page_size, add_page(page));
            }
        }
    }

    PageTable pages_;
};

} // namespace shoal::detail
