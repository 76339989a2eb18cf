#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/spatial/detail/index/two_runs.hpp>

namespace shoal::detail {
namespace {

using PerLookup = std::array<std::uint32_t, RunBatch::size>;

/// Where a batch's lookups lie in one layer's grid.
struct BatchCells {
    [[nodiscard]] BucketRun row(std::size_t which, std::size_t nth) const noexcept {
        return {row_firsts[which][nth], row_ends[which][nth]};
    }

    std::array<PerLookup, 2> row_firsts;
    std::array<PerLookup, 2> row_ends;
    /// A bit for each lookup. One that isn't in two plain rows gets empty ones.
    std::uint64_t in_two_rows;
};

/// Does what `Grid::find_plain_ranges` does, for all lookups at once.
template <std::size_t Dim>
void find_cells(const Layer& layer, const RunBatch& batch, BatchCells& __restrict cells) noexcept {
    const Grid grid = layer.grid;
    const AxisLanes& axes = grid.side_by_side;
    std::array<std::uint8_t, RunBatch::size> fits;
    for (std::size_t nth = 0; nth < RunBatch::size; ++nth) {
        std::array<std::uint32_t, 3> firsts{};
        std::array<std::uint32_t, 3> lengths{1, 1, 1};
        std::uint32_t folds = 0;
#pragma GCC unroll 3
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const double low = grid.axes[axis].place(batch.low[axis][nth] - (batch.radius + axes.slack[axis]));
            const double high = grid.axes[axis].place(batch.high[axis][nth] + (batch.radius + axes.slack[axis]));
            const auto cell_at = [&](double at) {
                const double from_first = at > axes.first[axis] ? at : axes.first[axis];
                const double cell = from_first < axes.last[axis] ? from_first : axes.last[axis];
                return static_cast<std::uint32_t>(static_cast<std::int32_t>(cell)) - axes.skipped[axis];
            };
            firsts[axis] = cell_at(low);
            lengths[axis] = cell_at(high) - firsts[axis] + 1;
            folds |= std::max(firsts[axis], cell_at(high)) >= axes.buckets[axis] ? 1U : 0U;
        }
        const std::uint32_t kept = (folds | (are_two_rows(lengths) ? 0U : 1U)) - 1;
        const auto [low, high] = two_rows(grid, firsts, lengths);
        cells.row_firsts[0][nth] = low.first & kept;
        cells.row_ends[0][nth] = low.end & kept;
        cells.row_firsts[1][nth] = high.first & kept;
        cells.row_ends[1][nth] = high.end & kept;
        fits[nth] = static_cast<std::uint8_t>(kept & 1U);
    }
    cells.in_two_rows = pack_flags(fits);
}

/// `Layer::reaches_outliers` for all lookups at once.
template <std::size_t Dim>
std::uint64_t reach_outliers(const Layer& layer, const RunBatch& batch) noexcept {
    std::array<std::uint8_t, RunBatch::size> leaves{};
    for (std::size_t index = 0; index < Dim; ++index) {
        const GridAxis axis = layer.grid.axes[index];
        for (std::size_t nth = 0; nth < RunBatch::size; ++nth) {
            const double low = axis.place(batch.low[index][nth] - (batch.radius + axis.slack));
            const double high = axis.place(batch.high[index][nth] + (batch.radius + axis.slack));
            leaves[nth] = low >= 0 && high < axis.last + 1 ? leaves[nth] : 1;
        }
    }
    return layer.has_extents ? UINT64_MAX : pack_flags(leaves);
}

/// Finds the runs of the `wanted` lookups in a layer. Returns a bit for each of them that is too large.
template <std::size_t Dim>
std::uint64_t find_in_layer(const Layer& layer, const RunBatch& batch, std::uint64_t wanted, BatchCells& cells,
                            TwoRuns* __restrict runs) noexcept {
    find_cells<Dim>(layer, batch, cells);
    std::uint64_t large = ~cells.in_two_rows | (layer.has_outliers ? reach_outliers<Dim>(layer, batch) : 0);
    for_each_bit(wanted, 0, [&](std::size_t nth) {
        const TwoRuns found = two_runs(layer, cells.row(0, nth), cells.row(1, nth));
        runs[nth] = found;
        if (!found.are_short()) [[unlikely]] {
            large |= std::uint64_t{1} << nth;
        }
    });
    return large & wanted;
}

} // namespace

template <class Real, std::size_t Dim>
void RunBatch::find_runs(const PointTable<Real, Dim>& table, std::size_t count) noexcept {
    const Layer& first = table.layers()[0];
    const Layer& second = table.layers()[1];
    const std::uint64_t all = low_bits(count);
    needs_second_layer = 0;
    if (first.slot_count == 0) {
        large = all;
        return;
    }
    on_best_simd([&] {
        BatchCells cells;
        large |= find_in_layer<Dim>(first, *this, all, cells, runs[0].data());
        if (second.slot_count == 0) {
            return;
        }
        const BucketMarks& marks = table.marks();
        const std::uint32_t outliers = first.grid.outlier_bucket();
        std::uint64_t marked = marks.marks_in({outliers, outliers + 1}) != 0 ? reach_outliers<Dim>(first, *this) : 0;
        for (std::size_t nth = 0; nth < count; ++nth) {
            const std::uint64_t bits = marks.marks_in(cells.row(0, nth)) | marks.marks_in(cells.row(1, nth));
            marked |= std::uint64_t{bits != 0} << nth;
        }
        large |= find_in_layer<Dim>(second, *this, marked & all & ~large, cells, runs[1].data());
        needs_second_layer = marked & all & ~large;
    });
}

template void RunBatch::find_runs(const PointTable<float, 2>&, std::size_t) noexcept;
template void RunBatch::find_runs(const PointTable<float, 3>&, std::size_t) noexcept;
template void RunBatch::find_runs(const PointTable<double, 2>&, std::size_t) noexcept;
template void RunBatch::find_runs(const PointTable<double, 3>&, std::size_t) noexcept;

} // namespace shoal::detail
