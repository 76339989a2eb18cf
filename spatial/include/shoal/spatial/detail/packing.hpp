#pragma once

// From a bit for each candidate to a list of those that passed, with no branch. Each function writes some rubbish
// after its list.

#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/detail/simd.hpp>
#include <shoal/spatial/detail/tiles.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace shoal::detail {

/// For each 8-bit mask, the positions of its set bits.
template <std::unsigned_integral Position>
using BitPositions = std::array<std::array<Position, 8>, 256>;

alignas(cache_line) extern const BitPositions<std::uint32_t> set_bit_positions;
alignas(cache_line) extern const BitPositions<std::uint16_t> narrow_bit_positions;

inline namespace SHOAL_DETAIL_ISA {

/// Writes a tile's slots in the set lanes. Returns how many are set.
inline std::size_t pack_slots(unsigned lanes, std::uint32_t first_slot, std::uint32_t* __restrict hits) noexcept {
    using Eight = std::uint32_t __attribute__((vector_size(32)));
    Eight slots;
    std::memcpy(&slots, set_bit_positions[lanes].data(), sizeof(slots));
    slots += first_slot;
    std::memcpy(hits, &slots, sizeof(slots));
    return static_cast<std::size_t>(std::popcount(lanes));
}

/// Writes a tile's numbers in the set lanes.
template <class Real>
void pack_numbers(unsigned lanes, const Real* __restrict numbers, Real* __restrict packed) noexcept {
    const std::array<std::uint32_t, tile_slots>& positions = set_bit_positions[lanes];
#ifdef __AVX2__
    if constexpr (std::same_as<Real, float>) {
        const __m256i order = _mm256_load_si256(reinterpret_cast<const __m256i*>(positions.data()));
        return _mm256_storeu_ps(packed, _mm256_permutevar8x32_ps(_mm256_loadu_ps(numbers), order));
    }
#endif
    std::ranges::transform(positions, packed, [numbers](std::uint32_t lane) { return numbers[lane]; });
}

/// As `pack_slots`, for up to 65,536 candidates that are numbered from 0.
class HitPacker {
public:
#ifdef __AVX512F__
    using Hit = std::uint32_t;
    static constexpr std::size_t lanes_per_mask = 16;
    using Masks = std::array<unsigned, 1>;
#else
    using Hit = std::uint16_t;
    static constexpr std::size_t lanes_per_mask = 8;
    using Masks = std::array<unsigned, 4>;
#endif
    static constexpr std::size_t step = lanes_per_mask * std::tuple_size_v<Masks>;

    explicit HitPacker(Hit* hits) noexcept : hits_(hits) {}

    /// Takes the next `step` candidates.
    void add(const Masks& masks) noexcept {
#ifdef __AVX512F__
        // Into a register first: straight to memory is very slow on Zen 4.
        const auto all =
            __builtin_bit_cast(__m512i, next_ + Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
        put(__builtin_bit_cast(Numbers, _mm512_mask_compress_epi32(all, static_cast<__mmask16>(masks[0]), all)),
            masks[0]);
        next_ += lanes_per_mask;
#else
        const Numbers first = numbers_of(masks[0]);
        const Numbers second = numbers_of(masks[1]);
        const Numbers third = numbers_of(masks[2]);
        const Numbers fourth = numbers_of(masks[3]);
        put(first, masks[0]);
        put(second, masks[1]);
        put(third, masks[2]);
        put(fourth, masks[3]);
#endif
    }

    [[nodiscard]] std::span<const Hit> hits() const noexcept { return {hits_, count_}; }

private:
    using Numbers = Hit __attribute__((vector_size(lanes_per_mask * sizeof(Hit))));

#ifndef __AVX512F__
    Numbers numbers_of(unsigned mask) noexcept {
        Numbers positions;
        std::memcpy(&positions, narrow_bit_positions[mask].data(), sizeof(positions));
        return positions + std::exchange(next_, next_ + lanes_per_mask);
    }
#endif

    void put(Numbers numbers, unsigned mask) noexcept {
        std::memcpy(hits_ + count_, &numbers, sizeof(numbers));
        count_ += static_cast<std::size_t>(std::popcount(mask));
    }

    /// In every lane, the next candidate's number.
    Numbers next_{};
    Hit* hits_;
    std::size_t count_ = 0;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
