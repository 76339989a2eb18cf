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

/// The image of x in [0, side], or x itself if `side` is 0.
template <FloatOrDouble Real>
Real wrap_into(Real x, Real side) noexcept {
    if ((x >= 0 && x < side) || side == 0) [[likely]] {
        return x;
    }
    const Real remainder = std::fmod(x, side);
    return remainder < 0 ? remainder + side : remainder;
}

template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> wrap_into(std::array<Real, Dim> point, const std::array<Real, Dim>& box) noexcept {
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        point[axis] = wrap_into(point[axis], box[axis]);
    }
    return point;
}

/// From one wrapped point to the nearest image of another.
template <FloatOrDouble Real, std::size_t Dim>
std::array<Real, Dim> nearest_offset(const std::array<Real, Dim>& from, std::array<Real, Dim> to,
                                     const std::array<Real, Dim>& box) noexcept {
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        to[axis] -= from[axis];
        if (std::abs(to[axis]) > box[axis] / 2) {
            to[axis] -= std::copysign(box[axis], to[axis]);
        }
    }
    return to;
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
            bucket =
                (bucket * axes[axis].buckets) + axes[axis].fold(axes[axis].cell(wrap_into(point[axis], box[axis])));
        }
        return bucket;
    }

    /// A plane has a third axis of one bucket.
    std::array<GridAxis, 3> axes;
    /// 0 on an open axis.
    Point box{};
};

} // namespace shoal::detail
