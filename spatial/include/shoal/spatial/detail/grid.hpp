#pragma once

// Maps a point to a bucket. Space is cut into cells, and each axis is folded onto a table that is sized by the
// population, so far cells may share a bucket. Unlike a scrambling hash, folding keeps a row of cells contiguous.

#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace shoal::detail {

template <class Real, std::size_t Dim>
concept Space = FloatOrDouble<Real> && (Dim == 2 || Dim == 3);

/// Consecutive buckets of one axis, which may wrap around its end. None is in it twice.
struct BucketRange {
    std::uint32_t first = 0;
    std::uint32_t length = 1;
};

struct GridAxis {
    double origin = 0;
    double cells_per_unit = 1;
    /// Divides a periodic axis's number of cells, so that a point's images share its bucket.
    std::uint32_t buckets = 1;

    /// The one cell function of build and lookup. It never decreases with x, which is all that lookups rely on.
    [[nodiscard]] std::int64_t cell(double x) const noexcept {
        const double scaled = std::clamp((x - origin) * cells_per_unit, -0x1p60, 0x1p60);
        const auto truncated = static_cast<std::int64_t>(scaled);
        return truncated - (scaled < static_cast<double>(truncated) ? 1 : 0);
    }

    [[nodiscard]] std::uint32_t fold(std::int64_t cell) const noexcept {
        if (static_cast<std::uint64_t>(cell) >= buckets) [[unlikely]] {
            cell %= buckets;
            cell += cell < 0 ? buckets : 0;
        }
        return static_cast<std::uint32_t>(cell);
    }

    [[nodiscard]] BucketRange range(double low, double high) const noexcept {
        const std::int64_t first = cell(low);
        const std::int64_t length = cell(high) - first + 1;
        return length >= buckets ? BucketRange{0, buckets}
                                 : BucketRange{fold(first), static_cast<std::uint32_t>(length)};
    }
};

/// The image of x in [-half, half], where `half` is half a periodic side, or infinite. Unlike wrapping to [0, side),
/// this never rounds: a small negative coordinate keeps all its digits.
template <FloatOrDouble Real>
Real wrap_into(Real x, Real half) noexcept {
    const Real side = half + half;
    const Real nearer = std::abs(x) > half ? x - std::copysign(side, x) : x;
    if (std::abs(nearer) <= half) [[likely]] {
        return nearer;
    }
    return std::remainder(x, side);
}

template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> wrap_into(std::array<Real, Dim> point, const std::array<Real, Dim>& half_box) noexcept {
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        point[axis] = wrap_into(point[axis], half_box[axis]);
    }
    return point;
}

/// The distance between two wrapped coordinates, or vectors of them, by way of the box's edge. For two that are near
/// the edge each part is exact, where `side - |a - b|` would round.
template <class Number>
Number across_edge(const Number& a, const Number& b, const Number& half) noexcept {
    using std::abs;
    return (half - abs(a)) + (half - abs(b));
}

/// From one wrapped point to the nearest image of another.
template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> nearest_offset(const std::array<Real, Dim>& from, const std::array<Real, Dim>& to,
                                     const std::array<Real, Dim>& half_box) noexcept {
    std::array<Real, Dim> offset;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        offset[axis] = to[axis] - from[axis];
        if (std::abs(offset[axis]) > half_box[axis]) {
            offset[axis] = std::copysign(across_edge(from[axis], to[axis], half_box[axis]), from[axis]);
        }
    }
    return offset;
}

template <FloatOrDouble Real, std::size_t Dim>
Real length_squared(const std::array<Real, Dim>& offset) noexcept {
    Real sum = offset[0] * offset[0];
    for (std::size_t axis = 1; axis < Dim; ++axis) {
        sum += offset[axis] * offset[axis];
    }
    return sum;
}

template <FloatOrDouble Real, std::size_t Dim>
bool is_finite(const std::array<Real, Dim>& point) noexcept {
    return std::ranges::all_of(point, [](Real x) { return std::isfinite(x); });
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
struct Grid {
    using Point = std::array<Real, Dim>;

    /// Sizes the table for these points, from a sample of them.
    void fit(std::span<const Point> points, double cell_size);

    [[nodiscard]] std::uint32_t bucket_count() const noexcept {
        return axes[0].buckets * axes[1].buckets * axes[2].buckets;
    }

    /// `bucket_count()`, which no lookup reaches, if the point is not finite.
    [[nodiscard]] std::uint32_t bucket_of(const Point& point) const noexcept {
        if (!is_finite(point)) [[unlikely]] {
            return bucket_count();
        }
        std::uint32_t bucket = 0;
        for (std::size_t axis = Dim; axis-- > 0;) {
            bucket = (bucket * axes[axis].buckets) +
                     axes[axis].fold(axes[axis].cell(wrap_into(point[axis], half_box[axis])));
        }
        return bucket;
    }

    /// A plane has a third axis of one bucket.
    std::array<GridAxis, 3> axes;
    /// Infinite on an open axis.
    Point half_box{};
};

} // namespace shoal::detail
