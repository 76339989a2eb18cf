#pragma once

// Code whose machine instructions follow the compiler's flags lives in an inline namespace named after them, or takes
// `Isa` as a template argument. Otherwise the linker would keep one copy for files built with different flags.

// Such flags let the compiler drop the tests for NaN and reorder sums, in the library's templates too.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "Shoal's results would be wrong under -ffast-math, -Ofast or -ffinite-math-only: add -fno-fast-math for this file"
#endif

// Before 12.3, g++ can fuse the arithmetic of a loop over pairs of numbers whatever its flags. Only the assembler sees
// that, so these macros stand in for the instructions, and warn at their first use.
#if defined(__FMA__) && !defined(__clang__) && __GNUC__ == 12 && __GNUC_MINOR__ < 3
asm(R"(
.ifndef .Lshoal_watches_fusion
.set .Lshoal_watches_fusion, 1
.irp kind, addsub132, addsub213, addsub231, subadd132, subadd213, subadd231
.irp width, ps, pd
.macro vfm\kind\width operands:vararg
.warning "this g++ has fused a multiply and an add, so other processors will get other bits: give the type SHOAL_FIELDS, or use g++ 12.3"
.purgem vfm\kind\width
vfm\kind\width \operands
.endm
.endr
.endr
.endif
)");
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

/// Whether the calling file is compiled to fuse, regroup or widen arithmetic, or to divide by multiplying. No macro
/// tells.
[[gnu::always_inline]] inline bool rounds_differently() noexcept {
    const volatile double above = 1 + 0x1p-30;
    const volatile double below = 1 - 0x1p-30;
    const volatile double five = 5;
    const volatile double third = five / 3;
    const volatile double absorbed = (above + 0x1p40) - 0x1p40;
    return (above * below) - 1 != 0 || third != 0x1.aaaaaaaaaaaabp0 || absorbed != 1;
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
