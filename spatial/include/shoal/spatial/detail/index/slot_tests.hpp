#pragma once

// The exact tests of lookups, on a vector of slots at a time. Each has a `region`, which selects its candidates, and
// gives a bit for each slot that passes. NaN passes none of them.

#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/spatial/detail/index/packing.hpp>
#include <shoal/spatial/detail/index/point_table.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// The widest vector that fits in a tile.
template <class Real>
using TileVector = std::conditional_t<xsimd::batch<Real>::size <= tile_slots, xsimd::batch<Real>,
                                      xsimd::make_sized_batch_t<Real, tile_slots>>;

/// The slots of one `TileVector`: a tile, and the first of its lanes.
struct TilePart {
    std::size_t tile;
    std::uint32_t lane;
};

template <class Test>
concept SlotTest = requires(const Test& test, TilePart part) {
    { test(part) } -> std::same_as<unsigned>;
    { Test::Vector::size } -> std::convertible_to<std::size_t>;
};

/// Whether the test needs its slower form, because it reaches across a periodic edge.
bool is_at_edge(const SlotTest auto& test) noexcept {
    if constexpr (requires { test.is_at_edge(); }) {
        return test.is_at_edge();
    } else {
        return false;
    }
}

template <SlotTest Test>
unsigned test_tile(const Test& test, std::size_t tile) noexcept {
    unsigned passed = 0;
#pragma GCC unroll 4
    for (std::uint32_t lane = 0; lane < tile_slots; lane += Test::Vector::size) {
        passed |= test(TilePart{tile, lane}) << lane;
    }
    return passed;
}

/// Two tiles make a step if the test declares `takes_two_tiles` and a vector has room for both.
template <SlotTest Test>
inline constexpr std::size_t tiles_per_step =
    requires { Test::takes_two_tiles; } && std::same_as<typename Test::Vector::value_type, float> &&
            xsimd::batch<float>::size == std::size_t{2} * tile_slots
        ? 2
        : 1;

unsigned test_step(const SlotTest auto& test, TileStep<1> step) noexcept { return test_tile(test, step[0]); }
unsigned test_step(const SlotTest auto& test, TileStep<2> step) noexcept { return test(step); }

template <class Part>
concept VectorOfSlots = std::same_as<Part, TilePart> || std::same_as<Part, TileStep<2>>;

template <class Real, std::size_t Dim>
TileVector<Real> load_axis(Tiles<const Real, Dim> tiles, TilePart part, std::size_t axis) noexcept {
    return TileVector<Real>::load_unaligned(tiles.in_tile(part.tile, axis) + part.lane);
}

template <class Real>
TileVector<Real> load_column(const Real* column, TilePart part) noexcept {
    return TileVector<Real>::load_unaligned(column + (part.tile * tile_slots) + part.lane);
}

/// Every radius test sums in this one way, so that they agree on a point at the very edge.
template <std::size_t Dim>
auto sum_of_squares(const std::invocable<std::size_t> auto& gaps_on) noexcept {
    auto sum = gaps_on(0) * gaps_on(0);
    for (std::size_t axis = 1; axis < Dim; ++axis) {
        sum += gaps_on(axis) * gaps_on(axis);
    }
    return sum;
}

/// A bit for each axis on which a region comes to a periodic edge. Only there can a point's nearest image be another
/// than itself.
template <class Real, std::size_t Dim>
unsigned edges_reached(const PointTable<Real, Dim>& table, const Region& region) noexcept {
    unsigned edges = 0;
    for (std::size_t axis = 0; table.is_periodic() && axis < Dim; ++axis) {
        const double half = table.half_box()[axis];
        const double reach = region.radius + (half != unbounded ? half * 0x1p-48 : 0);
        edges |= region.box.low[axis] - reach < -half || region.box.high[axis] + reach > half ? 1U << axis : 0;
    }
    return edges;
}

template <class Real, std::size_t Dim>
unsigned all_edges(const PointTable<Real, Dim>& table) noexcept {
    return table.is_periodic() ? (1U << Dim) - 1 : 0;
}

/// What the tests that measure from a centre share.
template <class Real, std::size_t Dim>
class CentredTest {
public:
    using Point = std::array<Real, Dim>;
    using Vector = TileVector<Real>;

    /// Returns the offset from the centre to the slot's nearest image.
    [[nodiscard]] Point offset_to(std::uint32_t slot) const noexcept {
        Point offset = tiles.point(slot);
        if (edges != 0) [[unlikely]] {
            return nearest_offset(centre, offset, half_box);
        }
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            offset[axis] -= centre[axis];
        }
        return offset;
    }

    /// Returns the distances to the nearest images along one axis. Their signs mean nothing.
    [[nodiscard]] auto gaps(VectorOfSlots auto part, std::size_t axis) const noexcept {
        const auto x = load_axis(tiles, part, axis);
        using Lanes = std::remove_const_t<decltype(x)>;
        const Lanes gap = Lanes(centre[axis]) - x;
        return ((edges >> axis) & 1U) != 0
                   ? xsimd::min(xsimd::abs(gap), across_edge(x, Lanes(centre[axis]), Lanes(half_box[axis])))
                   : gap;
    }

    Tiles<const Real, Dim> tiles;
    /// The centre is wrapped into the periodic box.
    Point centre;
    Point half_box;
    /// A bit for each axis on which a hit may lie across the edge.
    unsigned edges;
};

/// Points at a distance of at most a radius.
template <class Real, std::size_t Dim>
struct BallTest : CentredTest<Real, Dim> {
    using Vector = TileVector<Real>;
    static constexpr bool takes_two_tiles = true;

    BallTest(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& from, Real distance) noexcept
        : CentredTest<Real, Dim>{table.tiles(), table.is_periodic() ? wrap_into(from, table.half_box()) : from,
                                 table.half_box(), 0},
          radius(distance) {
        this->edges = edges_reached(table, region());
    }

    [[nodiscard]] Region region() const noexcept {
        return {.box = {to_triple(this->centre), to_triple(this->centre)}, .radius = reach_of(radius)};
    }
    [[nodiscard]] bool is_at_edge() const noexcept { return this->edges != 0; }

    unsigned operator()(VectorOfSlots auto part) const noexcept {
        const auto sum = sum_of_squares<Dim>([&](std::size_t axis) { return this->gaps(part, axis); });
        return lane_bits(sum <= decltype(sum)(radius * radius));
    }

    Real radius;
};

/// Points whose extent touches a ball or a box.
template <class Real, std::size_t Dim>
class OverlapTest : public CentredTest<Real, Dim> {
public:
    using Vector = TileVector<Real>;

    OverlapTest(const PointTable<Real, Dim>& table, const Shape<Real, Dim>& shape, ExtentKind kind) noexcept
        : CentredTest<Real, Dim>{table.tiles(), wrap_into(shape.centre, table.half_box()), table.half_box(),
                                 all_edges(table)},
          half_sizes_(shape.half_sizes), is_ball_(kind == ExtentKind::ball),
          meets_balls_(table.extent_kind() == ExtentKind::ball) {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            extents_[axis] = table.extents(axis);
        }
    }

    [[nodiscard]] Region region() const noexcept {
        return {.box = bounds_of(Shape<Real, Dim>{this->centre, half_sizes_}),
                .radius = reach_of(Real{0}),
                .meets_extents = true};
    }

    /// The boxes' half sizes are subtracted from the gaps, and the balls' radii must span what is left.
    unsigned operator()(TilePart part) const noexcept {
        const Vector none(0);
        const Vector radii =
            (meets_balls_ ? load_column(extents_[0], part) : none) + Vector(is_ball_ ? half_sizes_[0] : 0);
        Vector sum = none;
        unsigned in_bounds = ~0U;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Vector sides =
                (meets_balls_ ? none : load_column(extents_[axis], part)) + Vector(is_ball_ ? 0 : half_sizes_[axis]);
            const Vector gap = xsimd::abs(this->gaps(part, axis)) - sides;
            in_bounds &= lane_bits(gap <= radii);
            sum += xsimd::max(gap, none) * xsimd::max(gap, none);
        }
        return in_bounds & lane_bits(sum <= radii * radii);
    }

private:
    std::array<const Real*, Dim> extents_{};
    std::array<Real, Dim> half_sizes_;
    bool is_ball_;
    bool meets_balls_;
};

/// Points of which some image lies between two corners.
template <class Real, std::size_t Dim>
class BoxTest {
    using Point = std::array<Real, Dim>;

public:
    using Vector = TileVector<Real>;
    static constexpr bool takes_two_tiles = true;

    BoxTest(const PointTable<Real, Dim>& table, const Point& low, const Point& high) noexcept
        : tiles_(table.tiles()), low_(low), high_(high), bounds_{to_triple(low), to_triple(high)} {
#pragma GCC unroll 3
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            if (const Real half = table.half_box()[axis]; table.is_periodic() && std::isfinite(half)) {
                wrap_axis(axis, half);
            }
        }
    }

    [[nodiscard]] Region region() const noexcept { return {.box = bounds_}; }
    [[nodiscard]] bool is_at_edge() const noexcept { return crosses_edge_; }

    unsigned operator()(VectorOfSlots auto part) const noexcept {
        using Lanes = decltype(load_axis(tiles_, part, 0));
        const auto above = [&](std::size_t axis) { return load_axis(tiles_, part, axis) >= Lanes(low_[axis]); };
        const auto below = [&](std::size_t axis) { return load_axis(tiles_, part, axis) <= Lanes(high_[axis]); };
        if (crosses_edge_) [[unlikely]] {
            unsigned inside = ~0U;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                inside &= lane_bits(low_[axis] > high_[axis] ? above(axis) | below(axis) : above(axis) & below(axis));
            }
            return inside;
        }
        // A coordinate is inside if clamping leaves it as it is. That takes half as many comparisons, which are slow.
        const auto is_inside = [&](std::size_t axis) {
            const Lanes x = load_axis(tiles_, part, axis);
            return xsimd::min(xsimd::max(x, Lanes(low_[axis])), Lanes(high_[axis])) == x;
        };
        auto inside = is_inside(0);
        for (std::size_t axis = 1; axis < Dim; ++axis) {
            inside = inside & is_inside(axis);
        }
        return lane_bits(inside);
    }

private:
    /// A span that crosses the edge, or ends on it, comes out with `low_` above `high_`.
    void wrap_axis(std::size_t axis, Real half) noexcept {
        if (!(bounds_.high[axis] - bounds_.low[axis] < 2.0 * half)) {
            bounds_.low[axis] = low_[axis] = -half;
            bounds_.high[axis] = high_[axis] = half;
            return;
        }
        const Real low = wrap_into(low_[axis], half);
        const Real high = wrap_into(high_[axis], half);
        bounds_.low[axis] = low_[axis] = low == -half ? half : low;
        high_[axis] = high == half ? -half : high;
        bounds_.high[axis] = high_[axis] + (low_[axis] > high_[axis] ? 2.0 * half : 0);
        crosses_edge_ = crosses_edge_ || low_[axis] > high_[axis];
    }

    Tiles<const Real, Dim> tiles_;
    Point low_;
    Point high_;
    Bounds bounds_;
    bool crosses_edge_ = false;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
