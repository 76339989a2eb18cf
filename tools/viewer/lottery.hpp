#pragma once

// Each index has a lot, a number that looks random and never changes, and a sample is those with the lowest. Within
// each group of 65,536 indices the lots are a permutation, so a small sample can be listed without looking at the
// others.

#include <algorithm>
#include <cstdint>
#include <vector>

namespace shoal::harness {

class Lottery {
public:
    /// `share` is from 0 to 1.
    explicit Lottery(double share) noexcept
        : last_lot_(static_cast<std::uint32_t>(std::clamp(share, 0.0, 1.0) * UINT32_MAX)) {}

    [[nodiscard]] bool takes_all() const noexcept { return last_lot_ == UINT32_MAX; }

    [[nodiscard]] bool takes(std::uint32_t index) const noexcept {
        const std::uint32_t salt = salt_of(index >> half);
        const std::uint32_t rank = fold(fold((fold(index & low_half) ^ (salt >> half)) * first) * second);
        return ((rank << half) | (salt & low_half)) <= last_lot_;
    }

    /// Those below `end` that it takes.
    [[nodiscard]] std::vector<std::uint32_t> winners(std::size_t end) const {
        std::vector<std::uint32_t> indices;
        for (std::uint32_t group = 0; (std::size_t{group} << half) < end; ++group) {
            const std::uint32_t salt = salt_of(group);
            for (std::uint32_t rank = 0; rank <= low_half && ((rank << half) | (salt & low_half)) <= last_lot_;
                 ++rank) {
                const std::uint32_t index =
                    (group << half) | fold((fold(fold(rank) * second_undone) * first_undone) ^ (salt >> half));
                index < end ? indices.push_back(index) : void();
            }
        }
        return indices;
    }

private:
    static constexpr unsigned half = 16;
    static constexpr std::uint32_t low_half = UINT16_MAX;
    // These are pairs of inverses, in 16 bits.
    static constexpr std::uint32_t first = 0xA3D3;
    static constexpr std::uint32_t first_undone = 0xAC5B;
    static constexpr std::uint32_t second = 0x4B2D;
    static constexpr std::uint32_t second_undone = 0x3CA5;
    static_assert(((first * first_undone) & low_half) == 1 && ((second * second_undone) & low_half) == 1);

    /// Of the low 16 bits. It undoes itself.
    static constexpr std::uint32_t fold(std::uint32_t bits) noexcept {
        return (bits ^ ((bits & low_half) >> 8U)) & low_half;
    }

    static constexpr std::uint32_t salt_of(std::uint32_t group) noexcept {
        const std::uint32_t bits = (group + 1) * 0x9E37'79B1U;
        return (bits ^ (bits >> 15U)) * 0x85EB'CA6BU;
    }

    std::uint32_t last_lot_;
};

} // namespace shoal::harness
