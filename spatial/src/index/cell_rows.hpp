#pragma once

// The rows of cells that a lookup's region crosses, each as one run of buckets.

#include "buckets.hpp"

#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/spatial/detail/index/layer.hpp>

namespace shoal::detail {

/// Holds a region's rows in one layer, and the bucket of outliers if the region reaches them. Some runs may be empty.
template <std::size_t Dim>
class CellRows {
public:
    /// With no more rows than this, trimming them and prefetching their tiles cost more than they save.
    static constexpr std::uint32_t few_rows = 4;
    static constexpr std::uint32_t most_rows = 64;
    /// A row that wraps is two runs.
    static constexpr std::uint32_t most_runs = (2 * most_rows) + 1;

    /// Returns false if the region crosses more than `most_rows`.
    [[nodiscard]] bool find(const Layer& layer, const Region& region) noexcept {
        size_ = 0;
        BucketRanges ranges;
        const bool is_plain = layer.grid.find_plain_ranges(region, ranges);
        if (!is_plain) [[unlikely]] {
            ranges = layer.grid.folded_ranges(region);
        }
        const std::uint64_t rows = std::uint64_t{ranges[1].length} * ranges[2].length;
        if (rows > most_rows) {
            return false;
        }
        const auto add = [this](BucketRun run) {
            firsts_[size_] = run.first;
            ends_[size_++] = run.end;
        };
        const bool is_round = Dim == 3 && rows > few_rows && std::min(ranges[1].length, ranges[2].length) > 1 &&
                              region.radius > 0 && !region.meets_extents;
        if (!is_round || !is_plain || !find_chords(layer.grid, region, ranges)) {
            visit_rows<Dim>(layer.grid, ranges, add);
        }
        if (layer.has_outliers && layer.reaches_outliers<Dim>(region)) {
            add({layer.grid.outlier_bucket(), layer.grid.outlier_bucket() + 1});
        }
        return true;
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] BucketRun operator[](std::size_t row) const noexcept { return {firsts_[row], ends_[row]}; }

private:
    using Doubles = double __attribute__((vector_size(32)));
    using Floats = float __attribute__((vector_size(16)));
    using Ints = std::int32_t __attribute__((vector_size(16)));
    using Buckets = std::uint32_t __attribute__((vector_size(16)));
    using FloatBatch = xsimd::make_sized_batch_t<float, 4>;

    /// These lengths are in cells. A region is widened by `margin`, which far exceeds a float's rounding error at
    /// `longest_length`.
    static constexpr float longest_length = 1024;
    static constexpr float margin = 0x1p-8F;

    /// A region measured in cells from the first cell of its ranges, with a lane for each axis.
    struct CellRegion {
        CellRegion(const AxisLanes& axes, const Region& region, const BucketRanges& ranges) noexcept {
            const auto scale = __builtin_bit_cast(Doubles, axes.cells_per_unit);
            const Buckets first =
                __builtin_bit_cast(Buckets, axes.skipped) + Buckets{ranges[0].first, ranges[1].first, ranges[2].first};
            const auto place = [&](const Triple& x) {
                const Doubles at = (Doubles{x[0], x[1], x[2]} - __builtin_bit_cast(Doubles, axes.origin)) * scale;
                return __builtin_convertvector(at - __builtin_convertvector(__builtin_bit_cast(Ints, first), Doubles),
                                               Floats);
            };
            low = place(region.box.low) - margin;
            high = place(region.box.high) + margin;
            radius = __builtin_convertvector(region.radius * scale, Floats) + margin;
        }

        [[nodiscard]] bool is_small() const noexcept {
            const unsigned fits = lane_bits((FloatBatch(low) > -longest_length) & (FloatBatch(high) < longest_length) &
                                            (FloatBatch(radius) < longest_length));
            return (fits & 0b111U) == 0b111U;
        }

        Floats low;
        Floats high;
        Floats radius;
    };

    static Floats larger(Floats a, Floats b) noexcept { return xsimd::max(FloatBatch(a), FloatBatch(b)); }
    static Floats smaller(Floats a, Floats b) noexcept { return xsimd::min(FloatBatch(a), FloatBatch(b)); }

    /// Trims each row to the chord of the lookup's ball, four rows at a time, since a ball fills only half of its box.
    /// Returns false if the region is too large for floats.
    bool find_chords(const Grid& grid, const Region& region, const BucketRanges& ranges) noexcept {
        const CellRegion cells(grid.side_by_side, region, ranges);
        if (!cells.is_small()) [[unlikely]] {
            return false;
        }
        const Floats per_radius = 1 / cells.radius;
        const auto squared_gaps = [&](Ints places, int axis) {
            const Floats at = __builtin_convertvector(places, Floats);
            const Floats gaps =
                larger(larger(at - cells.high[axis], cells.low[axis] - 1 - at), Floats{}) * per_radius[axis];
            return gaps * gaps;
        };
        const Floats last = Floats{} + static_cast<float>(ranges[0].length - 1);
        const auto cells_at = [&](Floats x) {
            return __builtin_bit_cast(Buckets, __builtin_convertvector(smaller(larger(x, Floats{}), last), Ints));
        };
        const std::uint32_t width = grid.axes[0].buckets;
        const std::uint32_t plane = grid.axes[1].buckets * width;
        const std::uint32_t corner = (ranges[2].first * plane) + (ranges[1].first * width) + ranges[0].first;
        const std::uint32_t height = ranges[1].length;
        const std::uint32_t depth = ranges[2].length;
        // Spare lanes overwrite entries of the next plane, so the lowest rows and the highest planes are written last.
        for (std::uint32_t y = height; y != 0;) {
            y = (y - 1) & ~3U;
            const Buckets rows = Buckets{0, 1, 2, 3} + y;
            const Floats left_by_y = 1 - squared_gaps(__builtin_bit_cast(Ints, rows), 1);
            Buckets starts = corner + (rows * width);
            for (std::uint32_t z = 0; z < depth; ++z, starts += plane) {
                const Floats left = left_by_y - squared_gaps(Ints{} + static_cast<std::int32_t>(z), 2);
                const Floats chord = Floats(xsimd::sqrt(FloatBatch(larger(left, Floats{})))) * cells.radius[0];
                const Buckets firsts = starts + cells_at(cells.low[0] - chord);
                const Buckets ends = left >= 0 ? starts + cells_at(cells.high[0] + chord) + 1 : firsts;
                std::memcpy(&firsts_[(z * height) + y], &firsts, sizeof(firsts));
                std::memcpy(&ends_[(z * height) + y], &ends, sizeof(ends));
            }
        }
        size_ = std::size_t{height} * depth;
        return true;
    }

    std::array<std::uint32_t, most_runs> firsts_;
    std::array<std::uint32_t, most_runs> ends_;
    std::size_t size_ = 0;
};

} // namespace shoal::detail
