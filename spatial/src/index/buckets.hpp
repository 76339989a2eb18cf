#pragma once

// How a grid numbers its buckets: from a point to its bucket, and from ranges of cells to runs of buckets.

#include <shoal/spatial/detail/index/layer.hpp>

#include <algorithm>
#include <bit>
#include <concepts>

namespace shoal::detail {

/// Returns the cell that holds a place on one axis, or the nearest cell if the place is outside the core.
inline std::int64_t cell_at(const GridAxis& axis, double at) noexcept {
    return std::max<std::int64_t>(0, static_cast<std::int64_t>(std::clamp(at, -axis.last, axis.last))) - axis.skipped;
}

/// Returns a cell's bucket on one axis.
inline std::uint32_t fold(const GridAxis& axis, std::int64_t cell) noexcept {
    if (const auto wrapped = static_cast<std::uint64_t>(cell); wrapped >= axis.buckets) [[unlikely]] {
        cell %= axis.buckets;
        cell += cell < 0 ? axis.buckets : 0;
    }
    return static_cast<std::uint32_t>(cell);
}

/// `point` must be wrapped into the box. One that is not finite counts as an outlier.
template <FloatOrDouble Real, std::size_t Dim>
[[nodiscard, gnu::always_inline]] inline std::uint32_t bucket_of(const Grid& grid,
                                                                 const std::array<Real, Dim>& point) noexcept {
    const std::array<GridAxis, 3>& axes = grid.axes;
    std::uint32_t bucket = 0;
    for (std::size_t axis = Dim; axis-- > 0;) {
        const double at = axes[axis].place(point[axis]);
        const double in_box = at - axes[axis].unfolded[0];
        // One comparison of bits rules out NaN, negative cells and those that fold.
        if (std::bit_cast<std::uint64_t>(in_box) < std::bit_cast<std::uint64_t>(axes[axis].unfolded[1])) [[likely]] {
            bucket = (bucket * axes[axis].buckets) + static_cast<std::uint32_t>(in_box);
        } else if (axes[axis].holds(at)) {
            bucket = (bucket * axes[axis].buckets) + fold(axes[axis], cell_at(axes[axis], at));
        } else {
            return grid.outlier_bucket();
        }
    }
    return bucket;
}

/// Returns the runs of one row of cells in `ranges`. The second is empty unless the row wraps around the table's edge.
inline std::array<BucketRun, 2> row_of_cells(const Grid& grid, const BucketRanges& ranges, std::uint32_t y,
                                             std::uint32_t z) noexcept {
    const auto bucket_on = [&](std::size_t axis, std::uint32_t step) {
        const std::uint32_t bucket = ranges[axis].first + step;
        return std::min(bucket, bucket - grid.axes[axis].buckets);
    };
    const std::uint32_t width = grid.axes[0].buckets;
    const std::uint32_t start = ((bucket_on(2, z) * grid.axes[1].buckets) + bucket_on(1, y)) * width;
    const std::uint32_t end = ranges[0].first + ranges[0].length;
    return {{{start + ranges[0].first, start + std::min(end, width)}, {start, start + end - std::min(end, width)}}};
}

/// Returns one part of ranges that wrap: on each axis whose bit is set in `part`, the cells after the table's edge, and
/// on the others those before it.
inline BucketRanges part_of(const Grid& grid, BucketRanges ranges, unsigned part) noexcept {
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
        const auto [first, length] = ranges[axis];
        const std::uint32_t before = std::min(length, grid.axes[axis].buckets - first);
        ranges[axis] = ((part >> axis) & 1U) != 0 ? BucketRange{0, length - before} : BucketRange{first, before};
    }
    return ranges;
}

/// Calls `visit(run)` for each row of cells in ranges that don't wrap.
template <std::size_t Dim>
void visit_box(const Grid& grid, const BucketRanges& ranges, const std::invocable<BucketRun> auto& visit) {
    const std::uint32_t width = grid.axes[0].buckets;
    const std::uint32_t height = ranges[1].length;
    const std::uint32_t to_next_plane = Dim == 3 ? (grid.axes[1].buckets - height) * width : 0;
    std::uint32_t first = (((ranges[2].first * grid.axes[1].buckets) + ranges[1].first) * width) + ranges[0].first;
    // A single loop over both axes has only one exit to mispredict.
    for (std::uint32_t rows = height * (Dim == 3 ? ranges[2].length : 1), y = height; rows != 0; --rows) {
        visit(BucketRun{first, first + ranges[0].length});
        const std::uint32_t ends_plane = --y == 0 ? ~0U : 0;
        first += width + (to_next_plane & ends_plane);
        y += height & ends_plane;
    }
}

/// Calls `visit(run)` for each run of buckets in `ranges`, which may wrap around the table's edges.
template <std::size_t Dim>
void visit_rows(const Grid& grid, const BucketRanges& ranges, const std::invocable<BucketRun> auto& visit) {
    unsigned wrapped = 0;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        wrapped |= ranges[axis].first + ranges[axis].length > grid.axes[axis].buckets ? 1U << axis : 0;
    }
    // Each subset of the axes that wrap names one part.
    unsigned part = 0;
    do {
        visit_box<Dim>(grid, wrapped == 0 ? ranges : part_of(grid, ranges, part), visit);
        part = (part - wrapped) & wrapped;
    } while (part != 0);
}

} // namespace shoal::detail
