#pragma once

// Packs the hits among a group's candidates into a dense list, with no branch.

#include <shoal/spatial/detail/index/packing.hpp>

#include <utility>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

#ifdef __AVX512F__

/// Candidates are numbered from 0, and have a tag each. This form uses AVX-512's compress instruction.
class HitPacker {
public:
    template <std::size_t Most>
    using Numbers = std::array<std::uint32_t, Most>;
    template <std::size_t Most>
    using Tags = std::array<std::uint32_t, Most>;
    using Mask = __mmask16;
    using Masks = std::array<Mask, 1>;
    static constexpr std::size_t lanes_per_mask = 16;
    static constexpr std::size_t step = 16;

    HitPacker(const std::uint32_t* tags, std::uint32_t* hits, std::uint32_t* hit_tags) noexcept
        : tags_(tags), hits_(hits), hit_tags_(hit_tags) {}

    /// Takes the next `step` candidates.
    void add(const Masks& masks) noexcept {
        SixteenWords tags;
        std::memcpy(&tags, std::exchange(tags_, tags_ + step), sizeof(tags));
        pack_words(masks[0], std::exchange(next_, next_ + step), hits_ + count_);
        pack_words(masks[0], tags, hit_tags_ + count_);
        count_ += static_cast<std::size_t>(std::popcount(unsigned{masks[0]}));
    }

    [[nodiscard]] std::size_t size() const noexcept { return count_; }
    [[nodiscard]] std::uint32_t tag(std::size_t hit) const noexcept { return hit_tags_[hit]; }

private:
    SixteenWords next_{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const std::uint32_t* tags_;
    std::uint32_t* hits_;
    std::uint32_t* hit_tags_;
    std::size_t count_ = 0;
};

#else

/// This form uses a table, and serves up to 65,536 candidates. A hit's tag is read through its number.
class HitPacker {
public:
    template <std::size_t Most>
    using Numbers = std::array<std::uint16_t, Most>;
    template <std::size_t>
    using Tags = std::array<std::uint32_t, 1>;
    using Mask = unsigned;
    using Masks = std::array<Mask, 4>;
    static constexpr std::size_t lanes_per_mask = 8;
    static constexpr std::size_t step = 32;

    HitPacker(const std::uint32_t* tags, std::uint16_t* hits, const std::uint32_t* /*hit_tags*/) noexcept
        : tags_(tags), hits_(hits) {}

    void add(const Masks& masks) noexcept {
        const Eight first = numbers_of(masks[0]);
        const Eight second = numbers_of(masks[1]);
        const Eight third = numbers_of(masks[2]);
        const Eight fourth = numbers_of(masks[3]);
        put(first, masks[0]);
        put(second, masks[1]);
        put(third, masks[2]);
        put(fourth, masks[3]);
    }

    [[nodiscard]] std::size_t size() const noexcept { return count_; }
    [[nodiscard]] std::uint32_t tag(std::size_t hit) const noexcept { return tags_[hits_[hit]]; }

private:
    using Eight = std::uint16_t __attribute__((vector_size(16)));

    Eight numbers_of(Mask mask) noexcept {
        Eight positions;
        std::memcpy(&positions, narrow_bit_positions[mask].data(), sizeof(positions));
        return positions + std::exchange(next_, next_ + lanes_per_mask);
    }

    void put(Eight numbers, Mask mask) noexcept {
        std::memcpy(hits_ + count_, &numbers, sizeof(numbers));
        count_ += static_cast<std::size_t>(std::popcount(mask));
    }

    /// In every lane, the next candidate's number.
    Eight next_{};
    const std::uint32_t* tags_;
    std::uint16_t* hits_;
    std::size_t count_ = 0;
};

#endif

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
