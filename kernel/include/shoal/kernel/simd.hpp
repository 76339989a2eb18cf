#pragma once

#include <shoal/kernel/detail/support/isa.hpp>

#include <cstdint>
#include <string_view>

namespace shoal {

/// An instruction set. `avx2` and `avx512` stand for the x86-64 levels v3 and v4.
enum class Simd : std::uint8_t { generic, neon, sse2, avx2, avx512 };

[[nodiscard]] std::string_view to_string(Simd simd) noexcept;
/// Throws, listing the names there are, if none has this one.
[[nodiscard]] Simd simd_named(std::string_view name);

/// Whether this processor has it.
[[nodiscard]] bool can_run(Simd simd) noexcept;
/// The widest that this processor has, unless the environment variable SHOAL_SIMD names one. Throws if that can't run.
[[nodiscard]] Simd best_simd();

inline namespace SHOAL_DETAIL_ISA {

/// What the including file is compiled for.
inline constexpr Simd compiled_simd =
#if defined(__AVX512F__)
    Simd::avx512;
#elif defined(__AVX2__)
    Simd::avx2;
#elif defined(__SSE2__)
    Simd::sse2;
#elif defined(__ARM_NEON)
    Simd::neon;
#else
    Simd::generic;
#endif

} // namespace SHOAL_DETAIL_ISA

namespace detail {

/// Throws unless `can_run`.
void require_simd(Simd simd);
/// As `best_simd`, but it passes over a SHOAL_SIMD that can't run.
[[nodiscard]] Simd usable_simd() noexcept;

} // namespace detail
} // namespace shoal
