#pragma once

// The libraries are built for the oldest processor. Their own vector loops are also compiled for the wider ones, with
// no contraction into fused multiply-adds, so every version gives the same bits.

#include <shoal/kernel/simd.hpp>

#include <concepts>
#include <type_traits>

namespace shoal::detail {

#ifdef __x86_64__

template <std::invocable Loop>
[[gnu::target("avx2,bmi,bmi2,popcnt")]] SHOAL_DETAIL_FLATTEN std::invoke_result_t<Loop> on_avx2(const Loop& loop) {
    return loop();
}

template <std::invocable Loop>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")]] SHOAL_DETAIL_FLATTEN std::invoke_result_t<Loop>
on_avx512(const Loop& loop) {
    return loop();
}

#endif

template <std::invocable Loop>
std::invoke_result_t<Loop> on_best_simd(const Loop& loop) {
#ifdef __x86_64__
    if (const Simd simd = usable_simd(); simd != Simd::sse2) {
        return simd == Simd::avx512 ? on_avx512(loop) : on_avx2(loop);
    }
#endif
    return loop();
}

} // namespace shoal::detail
