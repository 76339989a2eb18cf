#pragma once

// Sums are kept in a wider type than their terms, so that a `float` doesn't drift and an integer doesn't wrap.

#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <typeinfo>

namespace shoal::detail {

/// For a type that has no wider one, or adds in its own way. `WideSum{}` is zero.
template <class T>
struct WideSum {
    T total;

    void add(const T& term) { total += term; }
    void add_sum(const WideSum& other) { total += other.total; }
    /// Whether `result` is the sum.
    [[nodiscard]] static bool fits() noexcept { return true; }
    [[nodiscard]] T result() const { return total; }
};

template <>
struct WideSum<bool> {
    bool any;

    void add(bool term) noexcept { any |= term; }
    void add_sum(WideSum other) noexcept { add(other.any); }
    [[nodiscard]] static bool fits() noexcept { return true; }
    [[nodiscard]] bool result() const noexcept { return any; }
};

template <>
struct WideSum<float> {
    double total;

    void add(float term) noexcept { total += term; }
    void add_sum(WideSum other) noexcept { total += other.total; }
    /// An infinite or NaN term gives what it would in any sum.
    [[nodiscard]] bool fits() const noexcept {
        const double size = total < 0 ? -total : total;
        const bool overflows = size > std::numeric_limits<float>::max() && size <= std::numeric_limits<double>::max();
        return !overflows;
    }
    [[nodiscard]] float result() const noexcept { return static_cast<float>(total); }
};

template <std::integral T>
    requires(sizeof(T) < sizeof(std::int64_t))
struct WideSum<T> {
    std::int64_t total;

    void add(T term) noexcept { total += term; }
    void add_sum(WideSum other) noexcept { total += other.total; }
    [[nodiscard]] bool fits() const noexcept { return result() == total; }
    [[nodiscard]] T result() const noexcept { return static_cast<T>(total); }
};

/// The halves are added apart, which vectorises where a carry would not.
template <std::integral T>
    requires(sizeof(T) == sizeof(std::int64_t))
struct WideSum<T> {
    std::int64_t high;
    std::uint64_t low;

    void add(T term) noexcept { add_sum({static_cast<std::int64_t>(term >> 32U), static_cast<std::uint32_t>(term)}); }
    void add_sum(WideSum other) noexcept {
        high += other.high;
        low += other.low;
    }
    [[nodiscard]] bool fits() const noexcept {
        return static_cast<std::int64_t>(result() >> 32U) == high + static_cast<std::int64_t>(low >> 32U);
    }
    [[nodiscard]] T result() const noexcept { return static_cast<T>((static_cast<std::uint64_t>(high) << 32U) + low); }
};

/// `what` names the total, as in "the sum of a query".
[[noreturn]] void throw_sum_overflow(const std::string& what, const std::type_info& type);

/// `what()` is as above.
template <class T>
T checked_result(const WideSum<T>& sum, const std::invocable auto& what) {
    if (!sum.fits()) [[unlikely]] {
        throw_sum_overflow(what(), typeid(T));
    }
    return sum.result();
}

} // namespace shoal::detail
