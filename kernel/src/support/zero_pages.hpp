#pragma once

// Arrays that are mostly zeros. The operating system needs no memory for a page of them, and reading it gives the same.

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>

namespace shoal::detail {

/// Gives back the pages that reach into `part` and hold only zeros. It leaves those that reach out of `all`.
void discard_zero_pages(std::span<std::byte> all, std::span<const std::byte> part) noexcept;

template <std::ranges::contiguous_range Array>
void discard_zero_pages(Array& array, std::size_t first, std::size_t count) noexcept {
    first = std::min(first, array.size());
    discard_zero_pages(std::as_writable_bytes(std::span(array)),
                       std::as_bytes(std::span(array).subspan(first, std::min(count, array.size() - first))));
}

/// Appends `values` and then zeros, up to `size`. The array must have the room.
template <std::ranges::contiguous_range Array>
void extend_sparsely(Array& array, std::size_t size, std::span<const typename Array::value_type> values = {}) noexcept {
    constexpr std::size_t step = 65'536;
    while (array.size() < size) {
        const std::size_t first = array.size();
        const std::size_t count = std::min(step, size - first);
        const std::size_t copied = std::min(count, values.size());
        array.insert(array.end(), values.begin(), values.begin() + static_cast<std::ptrdiff_t>(copied));
        array.resize(first + count, typename Array::value_type{});
        values = values.subspan(copied);
        discard_zero_pages(array, first, count);
    }
}

} // namespace shoal::detail
