#pragma once

// Groups of consecutive slots. Those lie close together in space, so a group can share one search for candidates.

#include <shoal/spatial/detail/index/slot_tests.hpp>

namespace shoal::detail {

inline constexpr std::uint32_t largest_group = 32;

inline namespace SHOAL_DETAIL_ISA {

/// Points that may be within a radius of a box that lies clear of the periodic edges.
template <class Real, std::size_t Dim>
struct NearBoxTest {
    using Vector = TileVector<Real>;
    static constexpr bool takes_two_tiles = true;

    [[nodiscard]] Region region() const noexcept {
        return {.box = {to_triple(low), to_triple(high)}, .radius = reach_of(radius)};
    }

    /// No gap is longer than from a point in the box, so no neighbour of one fails.
    unsigned operator()(VectorOfSlots auto part) const noexcept {
        using Lanes = decltype(load_axis(tiles, part, 0));
        const Lanes sum = sum_of_squares<Dim>([&](std::size_t axis) {
            const Lanes x = load_axis(tiles, part, axis);
            return x - xsimd::min(xsimd::max(x, Lanes(low[axis])), Lanes(high[axis]));
        });
        return lane_bits(sum <= Lanes(radius * radius * Real{rounding_margin<Real>}));
    }

    Tiles<const Real, Dim> tiles;
    std::array<Real, Dim> low;
    std::array<Real, Dim> high;
    Real radius;
};

template <class Real, std::size_t Dim>
struct SlotGroup {
    /// In radii.
    static constexpr Real longest_side = 1.5;

    /// As many of `wanted` as fit in a small box. The first is not erased.
    SlotGroup(const PointTable<Real, Dim>& table, SlotRun wanted, Real radius) noexcept
        : slots{wanted.first, wanted.first + 1},
          box{table.tiles(), table.point(wanted.first), table.point(wanted.first), radius} {
        const std::uint32_t last = wanted.first + std::min(wanted.size(), largest_group);
        while (slots.end < last && !table.is_erased(slots.end) && take_in(slots.end)) {
            ++slots.end;
        }
    }

    [[nodiscard]] bool is_worth_sharing() const noexcept { return slots.size() >= 3; }

    SlotRun slots;
    NearBoxTest<Real, Dim> box;

private:
    bool take_in(std::uint32_t slot) noexcept {
        std::array<Real, Dim> low;
        std::array<Real, Dim> high;
        bool fits = true;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            low[axis] = std::min(box.low[axis], box.tiles.at(slot, axis));
            high[axis] = std::max(box.high[axis], box.tiles.at(slot, axis));
            fits &= high[axis] - low[axis] <= longest_side * box.radius;
        }
        if (fits) {
            box.low = low;
            box.high = high;
        }
        return fits;
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
