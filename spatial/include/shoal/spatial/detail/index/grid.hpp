#pragma once

// The uniform grid of a spatial hash. Its core, which is the periodic box or the span of the bulk of the points, is cut
// into cells. Each axis is folded onto a table that is sized by the population, so distant cells may share a bucket.
// Unlike a scrambling hash, folding keeps a row of cells contiguous. Points outside the core are outliers, and share
// one bucket.

#include <shoal/spatial/detail/index/geometry.hpp>

#include <bit>

namespace shoal::detail {

/// Consecutive buckets of one axis, which may wrap around its end. No bucket is in a range twice.
struct BucketRange {
    std::uint32_t first = 0;
    std::uint32_t length = 1;
};

using BucketRanges = std::array<BucketRange, 3>;

struct GridAxis {
    // By default one cell spans the whole axis, which is what the third axis of a plane needs.
    double origin = -0x1p500;
    double cells_per_unit = 0x1p-501;
    /// The last cell. A periodic axis counts those of the box and of an image on either side.
    double last = 0;
    /// How many of those cells come before the box.
    std::int64_t skipped = 0;
    /// On a periodic axis this divides the number of cells, so that a point's images share its bucket.
    std::uint32_t buckets = 1;
    /// `skipped` and `buckets` as doubles, which saves two conversions for each point.
    std::array<double, 2> unfolded{0, 1};
    /// Lookups reach this much further, to cover the rounding of a periodic image.
    double slack = 0;
    double half_side = unbounded;

    /// Converts a coordinate to cells, for both building and lookups. It never decreases with x, which is all that
    /// lookups rely on.
    [[nodiscard]] double place(double x) const noexcept { return (x - origin) * cells_per_unit; }
    [[nodiscard]] bool holds(double at) const noexcept { return at >= 0 && at < last + 1; }
};

/// The numbers of all axes, laid out for vector instructions. A spare lane has one cell, which holds everything.
struct AxisLanes {
    static constexpr double highest_cell = 0x1p31 - 1;

    using Numbers = std::array<double, 4>;
    using Cells = std::array<std::uint32_t, 4>;

    Numbers origin{};
    Numbers cells_per_unit{1, 1, 1, 1};
    /// This is always 0. With a constant in its place, g++ would compare and mask instead of taking a maximum.
    Numbers first{};
    /// At most `highest_cell`.
    Numbers last{};
    Cells skipped{};
    /// This is 0 on an axis whose table reaches `highest_cell`, which sends lookups to `folded_ranges`.
    Cells buckets{1, 1, 1, 1};
    Numbers slack{};
};

struct Grid {
    /// Sizes the table for this many points, of which the bulk lie in `core`. A `wanted_cell` of 0 is chosen here.
    void fit(const Bounds& core, std::size_t population, double wanted_cell, std::size_t dimensions);

    /// The outliers' bucket follows those of the cells.
    [[nodiscard]] std::uint32_t outlier_bucket() const noexcept {
        return axes[0].buckets * axes[1].buckets * axes[2].buckets;
    }

    /// Returns how far beyond a region's box the centres of its hits in the core can lie, on one axis.
    [[nodiscard]] double reach(const Region& region, std::size_t axis) const noexcept {
        const double plain = region.radius + axes[axis].slack;
        return region.meets_extents ? plain + (largest_extent[axis] * rounding_margin<float>) : plain;
    }

    [[nodiscard]] std::array<double, 2> places(const Region& region, std::size_t axis) const noexcept {
        return {axes[axis].place(region.box.low[axis] - reach(region, axis)),
                axes[axis].place(region.box.high[axis] + reach(region, axis))};
    }

    /// Finds a region's cells on all axes at once. Returns false if any of them folds, and otherwise no range wraps.
    [[nodiscard, gnu::always_inline]] bool find_plain_ranges(const Region& region, BucketRanges& found) const noexcept {
        using Four = double __attribute__((vector_size(32)));
        using FourInts = std::int32_t __attribute__((vector_size(16)));
        using FourCells = std::uint32_t __attribute__((vector_size(16)));
        using TwoHalves = std::uint64_t __attribute__((vector_size(16)));
        const auto& [low, high] = region.box;
        Four beyond = region.radius + __builtin_bit_cast(Four, side_by_side.slack);
        if (region.meets_extents) {
            beyond += Four{largest_extent[0], largest_extent[1], largest_extent[2]} * rounding_margin<float>;
        }
        const auto origin = __builtin_bit_cast(Four, side_by_side.origin);
        const auto scale = __builtin_bit_cast(Four, side_by_side.cells_per_unit);
        const auto cells_at = [&](const Four& x) {
            const auto first = __builtin_bit_cast(Four, side_by_side.first);
            const auto last = __builtin_bit_cast(Four, side_by_side.last);
            Four at = (x - origin) * scale;
            at = at > first ? at : first;
            return __builtin_bit_cast(FourCells, __builtin_convertvector(at < last ? at : last, FourInts)) -
                   __builtin_bit_cast(FourCells, side_by_side.skipped);
        };
        const FourCells from = cells_at(Four{low[0], low[1], low[2]} - beyond);
        const FourCells to = cells_at(Four{high[0], high[1], high[2]} + beyond);
        const auto folds = __builtin_bit_cast(TwoHalves, (from > to ? from : to) >=
                                                             __builtin_bit_cast(FourCells, side_by_side.buckets));
        if ((folds[0] | folds[1]) != 0) [[unlikely]] {
            return false;
        }
        const FourCells length = to - from + 1;
        const auto on = [&](int axis) { return BucketRange{from[axis], length[axis]}; };
        found = {on(0), on(1), on(2)};
        return true;
    }
    [[nodiscard]] BucketRanges folded_ranges(const Region& region) const noexcept;

    template <std::size_t Dim>
    [[nodiscard]] bool leaves_core(const Region& region) const noexcept {
        bool leaves = false;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const auto [low, high] = places(region, axis);
            leaves = leaves || !axes[axis].holds(low) || !axes[axis].holds(high);
        }
        return leaves;
    }

    /// Returns the core's span on one axis, slightly enlarged. It is unbounded on a periodic axis.
    [[nodiscard]] std::array<double, 2> core_on(std::size_t index) const noexcept;
    /// Returns the distance from a box to the core along each axis.
    [[nodiscard]] Triple gaps_to_core(const Bounds& box) const noexcept;
    /// Estimates the radius that holds `count` points, around a point in the bulk.
    [[nodiscard]] double radius_for(std::size_t count) const noexcept;
    /// Returns the radius at which a lookup from inside the core touches every bucket.
    [[nodiscard]] double table_span() const noexcept;

    /// A plane has a third axis of one bucket.
    std::array<GridAxis, 3> axes;
    AxisLanes side_by_side;
    /// A point whose extent is larger on any axis is an outlier, so that a few huge objects don't widen every lookup.
    Triple largest_extent{};
    double cell_size = 1;
    /// The usual distance between points, and along how many axes they are spread.
    double spacing = 1;
    int spread_axes = 1;
};

/// Returns the bucket of a point that need not be wrapped into the box. Rows are sorted by it.
template <class Real, std::size_t Dim>
[[nodiscard]] std::uint32_t bucket_at(const Grid& grid, const std::array<Real, Dim>& half_box,
                                      const std::array<Real, Dim>& point) noexcept;

} // namespace shoal::detail
