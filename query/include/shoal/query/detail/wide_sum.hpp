#pragma once

// A query's sum is formed in a wider type than its terms, so that it neither wraps around nor drifts.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <typeinfo>

namespace shoal::detail {

__extension__ using Int128 = __int128;

/// Unsigned integers of 64 bits are left out: only checksums get that far, and they are meant to wrap.
template <class Sum>
concept NarrowInteger = std::integral<Sum> && std::numeric_limits<Sum>::digits < 64;

/// Holds the sum of any number of terms that a search could visit.
template <class Sum>
using WideSum =
    std::conditional_t<NarrowInteger<Sum>, Int128, std::conditional_t<std::same_as<Sum, float>, double, Sum>>;

/// Holds the sum of one batch of terms.
template <class Sum>
using BatchSum =
    std::conditional_t<NarrowInteger<Sum> && sizeof(Sum) < sizeof(std::int64_t), std::int64_t, WideSum<Sum>>;

[[noreturn]] void throw_sum_overflow(const std::type_info& type);

/// Throws if an integer can't hold it.
template <class Sum>
[[nodiscard]] Sum narrow_sum(WideSum<Sum> total) {
    if constexpr (NarrowInteger<Sum>) {
        if (total < std::numeric_limits<Sum>::min() || total > std::numeric_limits<Sum>::max()) {
            throw_sum_overflow(typeid(Sum));
        }
    }
    if constexpr (std::same_as<Sum, WideSum<Sum>>) {
        return total;
    } else {
        return static_cast<Sum>(total);
    }
}

} // namespace shoal::detail
