#pragma once

#include <shoal/kernel/detail/bucket_sort.hpp>
#include <shoal/kernel/detail/memory.hpp>
#include <shoal/spatial/detail/grid.hpp>
#include <shoal/spatial/options.hpp>

#include <span>

namespace shoal::detail {

/// Lets a vector load start at the last element, under any instruction set.
inline constexpr std::size_t load_slack = 16;

/// Points sorted by bucket, one column per axis. A point's place in that order is its slot.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class PointTable {
public:
    using Point = std::array<Real, Dim>;

    explicit PointTable(const SpatialOptions& options);

    void rebuild(std::span<const Point> points, const LoopRunner& runner);

    [[nodiscard]] const SpatialOptions& options() const noexcept { return options_; }
    [[nodiscard]] const Grid<Real, Dim>& grid() const noexcept { return grid_; }
    /// Without the points that were left out for not being finite.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t left_out() const noexcept { return left_out_; }

    /// For each slot, its point's index in what `rebuild` was given.
    [[nodiscard]] std::span<const std::uint32_t> indices() const noexcept { return buckets_.order().first(size_); }
    [[nodiscard]] const std::uint32_t* bucket_starts() const noexcept { return buckets_.starts().data(); }
    /// Wrapped into the box.
    [[nodiscard]] const Real* column(std::size_t axis) const noexcept { return columns_[axis].data(); }

    [[nodiscard]] Point point(std::size_t slot) const noexcept {
        Point result;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            result[axis] = columns_[axis][slot];
        }
        return result;
    }

private:
    SpatialOptions options_;
    Grid<Real, Dim> grid_;
    std::array<Buffer<Real>, Dim> columns_;
    Buffer<std::uint32_t> keys_;
    BucketSort buckets_;
    std::size_t size_ = 0;
    std::size_t left_out_ = 0;
};

/// Rows of work for one task of a pass that does little per point.
inline constexpr std::size_t points_per_task = 2048;

[[noreturn]] void throw_bad_radius(double radius);

} // namespace shoal::detail
