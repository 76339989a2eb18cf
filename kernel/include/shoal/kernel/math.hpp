#pragma once

// Functions that give the same bits on every processor, which those of the C library and of xsimd don't. Each takes
// floats, doubles or a `Batch` of either, and vectorises in a row body.

#include <shoal/kernel/detail/support/elementary.hpp>

#include <array>

namespace shoal {
namespace detail {

template <class T>
concept RealLanes = FloatOrDouble<typename T::value_type> &&
                    requires { T::load_unaligned(static_cast<const typename T::value_type*>(nullptr)); };
template <class T>
concept Reals = FloatOrDouble<T> || RealLanes<T>;

inline namespace SHOAL_DETAIL_ISA {

template <Reals T>
struct FunctionsOf : Elementary<T> {};
template <RealLanes T>
struct FunctionsOf<T> : Elementary<typename T::value_type> {};

/// The compiler makes vector code of the loop, and a lane can't differ from a scalar.
template <auto Function, Reals T, std::same_as<T>... More>
SHOAL_DETAIL_INLINE T on_each_lane(const T& first, const More&... more) noexcept {
    if constexpr (FloatOrDouble<T>) {
        return Function(first, more...);
    } else {
        using Array = std::array<typename T::value_type, T::size>;
        const auto array_of = [](const T& lanes) {
            Array array;
            lanes.store_unaligned(array.data());
            return array;
        };
        return [](Array results, const auto&... others) {
#pragma GCC unroll 1
            for (std::size_t lane = 0; lane < T::size; ++lane) {
                results[lane] = Function(results[lane], others[lane]...);
            }
            return T::load_unaligned(results.data());
        }(array_of(first), array_of(more)...);
    }
}

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

namespace math {
inline namespace SHOAL_DETAIL_ISA {

#define SHOAL_DETAIL_UNARY(name) \
    template <detail::Reals T> \
    SHOAL_DETAIL_INLINE T name(const T& x) noexcept { \
        return detail::on_each_lane<detail::FunctionsOf<T>::name>(x); \
    }
#define SHOAL_DETAIL_BINARY(name) \
    template <detail::Reals T> \
    SHOAL_DETAIL_INLINE T name(const T& first, const std::type_identity_t<T>& second) noexcept { \
        return detail::on_each_lane<detail::FunctionsOf<T>::name>(first, second); \
    }

// These three give NaN for an angle beyond 1e8 as a float, or 1e12 as a double.
SHOAL_DETAIL_UNARY(sin)
SHOAL_DETAIL_UNARY(cos)
SHOAL_DETAIL_UNARY(tan)

SHOAL_DETAIL_UNARY(asin)
SHOAL_DETAIL_UNARY(acos)
SHOAL_DETAIL_UNARY(atan)
SHOAL_DETAIL_UNARY(tanh)
SHOAL_DETAIL_UNARY(exp)
SHOAL_DETAIL_UNARY(expm1)
SHOAL_DETAIL_UNARY(log)
SHOAL_DETAIL_UNARY(log1p)
SHOAL_DETAIL_UNARY(log2)
SHOAL_DETAIL_UNARY(log10)
SHOAL_DETAIL_UNARY(cbrt)
SHOAL_DETAIL_BINARY(atan2)
SHOAL_DETAIL_BINARY(pow)

// As the standard library's, these give the first argument if either is NaN, or if both are zeros.
SHOAL_DETAIL_BINARY(min)
SHOAL_DETAIL_BINARY(max)

#undef SHOAL_DETAIL_UNARY
#undef SHOAL_DETAIL_BINARY

template <detail::Reals T>
SHOAL_DETAIL_INLINE T hypot(const T& x, const std::type_identity_t<T>& y,
                            const std::type_identity_t<T>& z = static_cast<T>(0)) noexcept {
    return detail::on_each_lane<detail::FunctionsOf<T>::hypot>(x, y, z);
}

} // namespace SHOAL_DETAIL_ISA
} // namespace math
} // namespace shoal
