#pragma once

// Lets a peer run the very lambda that Shoal runs as a system.

#include <cstddef>

namespace shoal::bench {

template <class... Types>
struct Parameters {};

template <class Result, class Body, class... Types>
constexpr Parameters<Types...> parameters_of(Result (Body::* /*call*/)(Types...) const) noexcept {
    return {};
}

/// Calls `body` for each row of arrays that the compiler knows not to overlap.
template <class Body, class... Components>
[[gnu::flatten]] void for_each_row(const Body& body, std::size_t rows, Components* __restrict... arrays) {
    for (std::size_t row = 0; row < rows; ++row) {
        body(arrays[row]...);
    }
}

} // namespace shoal::bench
