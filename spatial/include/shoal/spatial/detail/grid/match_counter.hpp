#pragma once

#include <shoal/spatial/detail/grid/occupancy.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace shoal::detail {

/// Equal values have equal bytes, and make one small integer.
template <class T>
concept Countable = std::has_unique_object_representations_v<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4);

template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 1, std::uint8_t, std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>>;

template <class T>
BitsOf<T> bits_in(const T& value) noexcept {
    return std::bit_cast<BitsOf<T>>(value);
}

/// Counts the occupied cells that hold a value, eight at a time. It reads up to `Occupancy::padding` past a run's end.
template <class T>
class MatchCounter {
public:
    MatchCounter(const std::uint32_t* taken, const T* values, const T& wanted) noexcept
        : taken_(taken), values_(values), wanted_(bits_in(wanted)) {}

    void add(std::ptrdiff_t first, int length) noexcept {
        for (; length > 0; first += width, length -= width) {
            Held held;
            std::memcpy(&held, values_ + first, sizeof(held));
            const auto is_wanted = __builtin_convertvector(held == wanted_, Counts);
            const int occupied = bits_from(first) & ((1 << std::min(length, width)) - 1);
            matches_ -= is_wanted & ((Counts{1, 2, 4, 8, 16, 32, 64, 128} & occupied) != 0);
        }
    }
    [[nodiscard]] int total() const noexcept {
        Counts sums = matches_ + __builtin_shufflevector(matches_, matches_, 4, 5, 6, 7, 4, 5, 6, 7);
        sums += __builtin_shufflevector(sums, sums, 2, 3, 2, 3, 2, 3, 2, 3);
        return sums[0] + sums[1];
    }
    [[nodiscard]] int in_cell(std::ptrdiff_t cell) const noexcept {
        return bits_from(cell) & static_cast<int>(bits_in(values_[cell]) == wanted_);
    }

private:
    static constexpr int width = Occupancy::padding;
    using Counts = int __attribute__((vector_size(width * sizeof(int))));
    // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias of a dependent type.
    typedef BitsOf<T> Held __attribute__((vector_size(width * sizeof(T))));

    /// Bit i says whether the i-th cell from `first` on is occupied.
    [[nodiscard]] int bits_from(std::ptrdiff_t first) const noexcept {
        std::uint16_t bits = 0;
        std::memcpy(&bits, reinterpret_cast<const std::byte*>(taken_) + (first >> 3), sizeof(bits));
        return bits >> (first & 7);
    }

    const std::uint32_t* taken_;
    const T* values_;
    BitsOf<T> wanted_;
    Counts matches_{};
};

} // namespace shoal::detail
