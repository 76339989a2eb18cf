#pragma once

// Coordinates lie in tiles of eight slots: eight x, then eight y, then eight z. A short run of slots is then one
// stretch of memory, where whole columns would make it one per axis, each with its own part-used cache lines at both
// ends. Tiles of sixteen were slower, and keeping the ids in the tiles gained nothing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace shoal::detail {

inline constexpr std::uint32_t tile_slots = 8;
/// This many tiles can be read from that of any slot on, and from that of the slot past the last.
inline constexpr std::uint32_t spare_tiles = 3;

/// A view of such coordinates. `Number` may be const.
template <class Number, std::size_t Dim>
struct Tiles {
    using Point = std::array<std::remove_const_t<Number>, Dim>;

    [[nodiscard]] Number* in_tile(std::size_t tile, std::size_t axis) const noexcept {
        return numbers + (((tile * Dim) + axis) * tile_slots);
    }
    [[nodiscard]] Number& at(std::size_t slot, std::size_t axis) const noexcept {
        return numbers[slot + ((slot & ~std::size_t{tile_slots - 1}) * (Dim - 1)) + (axis * tile_slots)];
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

    Number* numbers;
};

} // namespace shoal::detail
