#pragma once

// Turns a mask of the candidates that passed a test into a dense list of them, with no branch. Each function may write
// meaningless values after the end of its list.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/spatial/detail/index/tiles.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace shoal::detail {

/// For each 8-bit mask, the positions of its set bits.
using BitPositions = std::array<std::array<std::uint32_t, 8>, 256>;

alignas(cache_line) extern const BitPositions set_bit_positions;

inline namespace SHOAL_DETAIL_ISA {

/// Writes the slots of a step's set lanes, and returns how many there are.
inline std::size_t pack_slots(unsigned lanes, TileStep<1> step, std::uint32_t* __restrict hits) noexcept {
    using Eight = std::uint32_t __attribute__((vector_size(32)));
    Eight slots;
    std::memcpy(&slots, set_bit_positions[lanes].data(), sizeof(slots));
    slots += static_cast<std::uint32_t>(step[0]) * tile_slots;
    std::memcpy(hits, &slots, sizeof(slots));
    return static_cast<std::size_t>(std::popcount(lanes));
}

#ifdef __AVX512F__

using SixteenWords = std::uint32_t __attribute__((vector_size(64)));

/// It compresses into a register first, since compressing straight to memory is very slow on Zen 4.
inline void pack_words(unsigned lanes, SixteenWords words, void* packed) noexcept {
    const auto all = __builtin_bit_cast(__m512i, words);
    _mm512_storeu_si512(packed, _mm512_mask_compress_epi32(all, static_cast<__mmask16>(lanes), all));
}

template <std::size_t Dim>
xsimd::batch<float> load_axis(Tiles<const float, Dim> tiles, TileStep<2> step, std::size_t axis) noexcept {
    const auto half = [&](std::size_t i) { return _mm256_castps_pd(_mm256_loadu_ps(tiles.in_tile(step[i], axis))); };
    // With no mask, g++ 12 may warn of its own header.
    return _mm512_castpd_ps(_mm512_maskz_insertf64x4(0xFF, _mm512_castpd256_pd512(half(0)), half(1), 1));
}

inline std::size_t pack_slots(unsigned lanes, TileStep<2> step, std::uint32_t* __restrict hits) noexcept {
    const __m512i tiles =
        _mm512_mask_set1_epi32(_mm512_set1_epi32(static_cast<int>(step[0])), 0xFF00, static_cast<int>(step[1]));
    const SixteenWords in_tile{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    pack_words(lanes, (__builtin_bit_cast(SixteenWords, tiles) * tile_slots) + in_tile, hits);
    return static_cast<std::size_t>(std::popcount(lanes));
}

#endif

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
