#pragma once

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>

namespace shoal::detail {

/// The lowest `count` bits, up to 64.
constexpr std::uint64_t low_bits(std::size_t count) noexcept {
    return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// Calls `visit(first + i)` for each set bit i, lowest first.
constexpr void for_each_bit(std::uint64_t bits, std::size_t first, const std::invocable<std::size_t> auto& visit) {
    for (; bits != 0; bits &= bits - 1) {
        visit(first + static_cast<std::size_t>(std::countr_zero(bits)));
    }
}

/// Bit i is flag i, which is 0 or 1.
inline std::uint64_t pack_flags(std::span<const std::uint8_t, 64> flags) noexcept {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    for (std::size_t first = 0; first < flags.size(); first += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, &flags[first], sizeof(eight));
        bits |= ((eight * 0x0102'0408'1020'4080ULL) >> 56U) << first; // Gathers the low bit of each byte.
    }
    return bits;
}

/// Some of a block's rows.
struct RowMask {
    std::array<std::uint64_t, block_rows / 64> words{};

    [[nodiscard]] static constexpr RowMask first(std::size_t rows) noexcept {
        RowMask mask;
        for (std::size_t word = 0; 64 * word < rows; ++word) {
            mask.words[word] = low_bits(rows - (64 * word));
        }
        return mask;
    }

    [[nodiscard]] constexpr bool none() const noexcept { return (words[0] | words[1] | words[2] | words[3]) == 0; }
    [[nodiscard]] constexpr bool has(std::size_t row) const noexcept { return bits(row, 1) != 0; }
    /// The rows must not span two words.
    [[nodiscard]] constexpr std::uint64_t bits(std::size_t first_row, std::size_t rows) const noexcept {
        return (words[first_row / 64] >> (first_row % 64)) & low_bits(rows);
    }
    /// How many lie before `end`.
    [[nodiscard]] constexpr std::size_t count(std::size_t end = block_rows) const noexcept {
        std::size_t rows = 0;
        for (std::size_t word = 0; word < words.size(); ++word) {
            rows += static_cast<std::size_t>(std::popcount(words[word] & low_bits(end - std::min(end, 64 * word))));
        }
        return rows;
    }

    constexpr void add(std::size_t row) noexcept { words[row / 64] |= std::uint64_t{1} << (row % 64); }
    constexpr void remove(std::size_t row) noexcept { words[row / 64] &= ~(std::uint64_t{1} << (row % 64)); }

    constexpr void for_each(const std::invocable<std::size_t> auto& visit) const {
        for (std::size_t word = 0; word < words.size(); ++word) {
            for_each_bit(words[word], 64 * word, visit);
        }
    }

    /// Calls `visit(first, count)` for each longest run of consecutive rows.
    constexpr void for_each_run(const std::invocable<std::size_t, std::size_t> auto& visit) const {
        for (std::size_t start = next(0, true); start < block_rows;) {
            const std::size_t end = next(start, false);
            visit(start, end - start);
            start = next(end, true);
        }
    }

private:
    /// The first row from `row` on that is, or is not, among them.
    [[nodiscard]] constexpr std::size_t next(std::size_t row, bool is_among) const noexcept {
        for (; row < block_rows; row = ((row / 64) + 1) * 64) {
            const std::uint64_t ahead = (is_among ? words[row / 64] : ~words[row / 64]) >> (row % 64);
            if (ahead != 0) {
                return row + static_cast<std::size_t>(std::countr_zero(ahead));
            }
        }
        return block_rows;
    }
};

} // namespace shoal::detail
