#pragma once

// Code whose machine instructions follow the compiler's flags lives in an inline namespace named after them, or takes
// `Isa` as a template argument. Otherwise the linker would keep one copy for files built with different flags.

// Such flags let the compiler drop the tests for NaN and reorder sums, in the library's templates too.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Shoal's results would be wrong under -ffast-math, -Ofast or their parts: add -fno-fast-math for this file"
#endif

#if defined(__AVX512BW__)
#define SHOAL_DETAIL_ISA avx512bw
#elif defined(__AVX512F__)
#define SHOAL_DETAIL_ISA avx512f
#elif defined(__AVX2__) && defined(__FMA__)
#define SHOAL_DETAIL_ISA avx2_fma
#elif defined(__AVX2__)
#define SHOAL_DETAIL_ISA avx2
#elif defined(__AVX__)
#define SHOAL_DETAIL_ISA avx
#elif defined(__SSE4_2__)
#define SHOAL_DETAIL_ISA sse4_2
#elif defined(__SSE4_1__)
#define SHOAL_DETAIL_ISA sse4_1
#elif defined(__SSSE3__)
#define SHOAL_DETAIL_ISA ssse3
#elif defined(__SSE3__)
#define SHOAL_DETAIL_ISA sse3
#elif defined(__SSE2__)
#define SHOAL_DETAIL_ISA sse2
#elif defined(__ARM_NEON)
#define SHOAL_DETAIL_ISA neon
#else
#define SHOAL_DETAIL_ISA generic
#endif

// A loop must exist once: a clone specialised for one caller could round differently from the original.
#ifdef __clang__
#define SHOAL_DETAIL_ONE_COPY [[gnu::noinline]]
#else
#define SHOAL_DETAIL_ONE_COPY [[gnu::noipa]]
#endif

// Inlines all that a hot function calls. With a sanitizer's checks in it, g++ would take minutes over the result.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SHOAL_DETAIL_FLATTEN
#else
#define SHOAL_DETAIL_FLATTEN [[gnu::flatten]]
#endif

// On Intel's cores g++ keeps to half of AVX-512's width, since the first of them slowed their clock for all of it.
// Those with VBMI2 hardly do.
#if defined(__AVX512VBMI2__) && !defined(__clang__)
#define SHOAL_DETAIL_FULL_WIDTH [[gnu::target("prefer-vector-width=512")]]
#else
#define SHOAL_DETAIL_FULL_WIDTH
#endif

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {
struct Isa {};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
