#pragma once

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
    /// `tiles` gets them in that order. Places are `step` apart.
    TileNumbers(Buffer<std::uint32_t>& tiles, std::uint32_t step);

    std::uint32_t of(std::uint32_t tile);
    /// Each slot becomes its place, with the numbered tiles end to end.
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
