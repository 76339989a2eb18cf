#pragma once

// Coordinates lie in tiles of eight slots: eight x, then eight y, then eight z. A short run of slots is then one
// stretch of memory, where whole columns would make it one per axis, each with its own part-used cache lines at both
// ends. Tiles of sixteen are slower, and so are tiles of four.
//
// A tile of floats may end with its points' indices. A lookup then has half as many distant places to wait for.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace shoal::detail {

inline constexpr std::uint32_t tile_slots = 8;
/// This many tiles can be read from that of any slot on, and from that of the slot past the last.
inline constexpr std::uint32_t spare_tiles = 3;

/// The tiles that one step of a loop takes: two if a vector has room for them, and otherwise one.
template <std::size_t Count>
using TileStep = std::array<std::size_t, Count>;

/// A view of such coordinates. `Number` may be const.
template <class Number, std::size_t Dim>
struct Tiles {
    using Point = std::array<std::remove_const_t<Number>, Dim>;

    static constexpr bool can_have_indices = std::same_as<const Number, const float>;

    [[nodiscard]] std::size_t column_count() const noexcept { return can_have_indices ? columns : Dim; }
    [[nodiscard]] Number* in_tile(std::size_t tile, std::size_t axis) const noexcept {
        return numbers + (((tile * column_count()) + axis) * tile_slots);
    }
    [[nodiscard]] Number& at(std::size_t slot, std::size_t axis) const noexcept {
        return numbers[slot + ((slot & ~std::size_t{tile_slots - 1}) * (column_count() - 1)) + (axis * tile_slots)];
    }

    [[nodiscard]] Point point(std::size_t slot) const noexcept {
        Point result;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            result[axis] = at(slot, axis);
        }
        return result;
    }
    void put(std::size_t slot, const Point& point) const noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            at(slot, axis) = point[axis];
        }
    }

    /// The tiles must have indices. Those are stored as floats, since bytes would alias whatever a visitor writes.
    [[nodiscard]] std::uint32_t index(std::size_t slot) const noexcept
        requires can_have_indices
    {
        return __builtin_bit_cast(std::uint32_t, Tiles{numbers, Dim + 1}.at(slot, Dim));
    }
    /// Also stores the index, if the tiles have a column for it.
    void put(std::size_t slot, const Point& point, std::uint32_t index) const noexcept {
        put(slot, point);
        if constexpr (can_have_indices) {
            if (columns > Dim) {
                at(slot, Dim) = __builtin_bit_cast(float, index);
            }
        }
    }

    Number* numbers;
    /// There is a column for each axis, and perhaps one of indices.
    std::size_t columns;
};

} // namespace shoal::detail
