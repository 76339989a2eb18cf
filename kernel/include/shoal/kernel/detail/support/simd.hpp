#pragma once

// Includes xsimd, and supplies what its versions spell differently.

#include <shoal/kernel/detail/support/isa.hpp>

#if defined(__SSE2__)
// g++ 12 warns inside its own AVX-512 headers unless they are first seen with these warnings off.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <xsimd/xsimd.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

// On NEON, xsimd only estimates a float's quotient and root, which gives other bits than every other processor does.
#if XSIMD_WITH_NEON64
namespace xsimd::kernel {

template <>
inline batch<float, neon64> div<neon64>(const batch<float, neon64>& dividend, const batch<float, neon64>& divisor,
                                        requires_arch<neon> /*arch*/) noexcept {
    return vdivq_f32(dividend, divisor);
}

template <>
inline batch<float, neon64> sqrt<neon64>(const batch<float, neon64>& square, requires_arch<neon> /*arch*/) noexcept {
    return vsqrtq_f32(square);
}

} // namespace xsimd::kernel
#endif

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

inline constexpr std::size_t vector_bytes = xsimd::batch<float>::size * sizeof(float);

template <class Scalar>
using LaneArray = std::array<Scalar, vector_bytes / sizeof(Scalar)>;

template <class Scalar>
LaneArray<Scalar> lanes_of(const xsimd::batch<Scalar>& batch) noexcept {
    LaneArray<Scalar> lanes;
    batch.store_unaligned(lanes.data());
    return lanes;
}

/// Plain loads: gather instructions are no faster on most processors, and far slower on some.
template <class Scalar>
xsimd::batch<Scalar> gather_lanes(const std::invocable<std::size_t> auto& value_in) noexcept {
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
        return xsimd::batch<Scalar>(typename xsimd::batch<Scalar>::register_type{value_in(Lane)...});
    }(std::make_index_sequence<xsimd::batch<Scalar>::size>{});
}

/// Bit i is set if lane i is true.
template <std::floating_point Real, class Arch>
unsigned lane_bits(const xsimd::batch_bool<Real, Arch>& mask) noexcept {
#if XSIMD_VERSION_MAJOR >= 9
    return static_cast<unsigned>(mask.mask());
#elif defined(__SSE2__)
    constexpr std::size_t bytes = xsimd::batch<Real, Arch>::size * sizeof(Real);
    if constexpr (bytes == 64) {
        return mask.data;
    } else if constexpr (bytes == 32 && std::same_as<Real, float>) {
        return static_cast<unsigned>(_mm256_movemask_ps(mask));
    } else if constexpr (bytes == 32) {
        return static_cast<unsigned>(_mm256_movemask_pd(mask));
    } else if constexpr (std::same_as<Real, float>) {
        return static_cast<unsigned>(_mm_movemask_ps(mask));
    } else {
        return static_cast<unsigned>(_mm_movemask_pd(mask));
    }
#else
    const LaneArray<Real> lanes = lanes_of(xsimd::select(mask, xsimd::batch<Real>(1), xsimd::batch<Real>(0)));
    unsigned bits = 0;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        bits |= static_cast<unsigned>(lanes[lane] != 0) << lane;
    }
    return bits;
#endif
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
