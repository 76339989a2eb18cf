#pragma once

// Gives dense local numbers to the tiles that one partition of half lists refers to.

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/memory.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

/// Numbers tiles in the order in which they are first asked for. It is asked many times for each point, where
/// std::unordered_map would cost as much as finding the point's pairs.
class TileNumbers {
public:
    /// `tiles` receives the tiles in the order of their numbers. Consecutive places are `step` bytes apart.
    TileNumbers(Buffer<std::uint32_t>& tiles, std::uint32_t step);

    std::uint32_t of(std::uint32_t tile);
    /// Replaces each slot by its place in the numbered tiles, laid end to end.
    void turn_into_places(std::span<std::uint32_t> slots);

private:
    struct Entry {
        std::uint32_t tile = not_found;
        std::uint32_t number = 0;
    };

    static constexpr unsigned first_bits = 11;

    [[nodiscard]] std::size_t position_of(std::uint32_t tile) const noexcept;
    [[gnu::noinline]] std::uint32_t add(std::uint32_t tile);

    Buffer<std::uint32_t>& tiles_;
    std::uint32_t step_;
    std::vector<Entry> entries_;
    unsigned shift_ = 32 - first_bits;
};

} // namespace shoal::detail
