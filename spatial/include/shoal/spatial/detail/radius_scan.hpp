#pragma once

// A radius lookup: a few contiguous runs of slots, each tested a vector at a time. Hits are packed into a small list
// without branching and visited afterwards, since a branch per candidate would be mispredicted about every third time.

#include <shoal/kernel/detail/simd.hpp>
#include <shoal/spatial/detail/point_table.hpp>

#include <bit>
#include <concepts>
#include <cstring>
#include <limits>

namespace shoal::detail {

/// For each 4-bit mask, the positions of its set bits.
inline constexpr auto set_bit_positions = [] {
    std::array<std::array<std::uint32_t, 4>, 16> table{};
    for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
        std::size_t count = 0;
        for (std::uint32_t bit = 0; bit < 4; ++bit) {
            if (((mask >> bit) & 1U) != 0) {
                table[mask][count++] = bit;
            }
        }
    }
    return table;
}();

/// Calls a visitor that returns nothing, or false to stop. Returns whether to go on.
template <class Visitor, class... Args>
bool visit_and_continue(Visitor& visitor, const Args&... args) {
    if constexpr (std::is_void_v<std::invoke_result_t<Visitor&, const Args&...>>) {
        visitor(args...);
        return true;
    } else {
        return visitor(args...);
    }
}

inline namespace SHOAL_DETAIL_ISA {

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class RadiusScan {
public:
    using Point = std::array<Real, Dim>;

    RadiusScan(const PointTable<Real, Dim>& table, const Point& centre, Real radius)
        : table_(table), centre_(wrap_into(centre, table.grid().half_box)), radius_squared_(radius * radius),
          is_empty_(table.size() == 0 || !is_finite(centre)) {
        if (!(radius >= 0)) [[unlikely]] {
            throw_bad_radius(radius);
        }
        for (std::size_t axis = 0; axis < Dim && !is_empty_; ++axis) {
            const double half = table.grid().half_box[axis];
            const double reach = reach_of(radius, std::isfinite(half) ? half : 0);
            const double low = centre_[axis] - reach;
            const double high = centre_[axis] + reach;
            ranges_[axis] = table.grid().axes[axis].range(low, high);
            crosses_edge_ = crosses_edge_ || low < -half || high > half;
        }
    }

    /// Calls `take(slots)` on the hits, some at a time, until it returns false.
    template <std::predicate<std::span<const std::uint32_t>> Take>
    void run(const Take& take) const {
        if (is_empty_) {
            return;
        }
        std::array<std::uint32_t, most_hits + load_slack> hits;
        Cursor cursor;
        bool has_more = true;
        while (has_more) {
            const std::size_t count =
                crosses_edge_ ? collect<true>(cursor, hits.data()) : collect<false>(cursor, hits.data());
            has_more = take(std::span<const std::uint32_t>(hits.data(), count)) && count >= most_hits;
        }
    }

    /// From the centre to the nearest image of a hit.
    [[nodiscard]] Point offset_to(std::uint32_t slot) const noexcept {
        Point point = table_.point(slot);
        if (crosses_edge_) [[unlikely]] {
            return nearest_offset(centre_, point, table_.grid().half_box);
        }
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            point[axis] -= centre_[axis];
        }
        return point;
    }

private:
    using Vector = xsimd::batch<Real>;
    static constexpr std::uint32_t width = Vector::size;
    static constexpr std::size_t most_hits = 256;

    /// Where a scan whose list filled up goes on.
    struct Cursor {
        std::uint32_t slot = 0;
        std::uint32_t end = 0;
        std::uint32_t y = 0;
        std::uint32_t z = 0;
        /// The row of buckets runs past the table's edge, and its part at the start is next.
        bool wrapped_part = false;
    };

    /// Wide enough for every point that passes the exact test, whatever its rounding, underflow or overflow.
    [[nodiscard]] double reach_of(double radius, double half_side) const noexcept {
        constexpr double slack = 4 * std::numeric_limits<Real>::epsilon();
        constexpr double underflow = std::same_as<Real, float> ? 0x1p-62 : 0x1p-510;
        return std::isinf(radius_squared_) ? std::numeric_limits<double>::infinity()
                                           : (radius * (1 + slack)) + (half_side * 0x1p-48) + underflow;
    }

    [[nodiscard]] std::uint32_t bucket_on(std::size_t axis, std::uint32_t step) const noexcept {
        const std::uint32_t bucket = ranges_[axis].first + step;
        const std::uint32_t buckets = table_.grid().axes[axis].buckets;
        return bucket < buckets ? bucket : bucket - buckets;
    }

    bool next_run(Cursor& cursor) const noexcept {
        if (cursor.z == ranges_[2].length) {
            return false;
        }
        const auto& axes = table_.grid().axes;
        const std::size_t row = (std::size_t{bucket_on(2, cursor.z)} * axes[1].buckets) + bucket_on(1, cursor.y);
        const std::uint32_t* starts = table_.bucket_starts() + (row * axes[0].buckets);
        const std::uint32_t last = ranges_[0].first + ranges_[0].length;
        cursor.slot = starts[cursor.wrapped_part ? 0 : ranges_[0].first];
        cursor.end = starts[cursor.wrapped_part ? last - axes[0].buckets : std::min(last, axes[0].buckets)];
        cursor.wrapped_part = !cursor.wrapped_part && last > axes[0].buckets;
        if (!cursor.wrapped_part && ++cursor.y == ranges_[1].length) {
            cursor.y = 0;
            ++cursor.z;
        }
        return true;
    }

    template <bool Periodic>
    std::size_t collect(Cursor& resume, std::uint32_t* __restrict hits) const noexcept {
        Cursor cursor = resume;
        std::size_t count = 0;
        do {
            for (; cursor.slot < cursor.end; cursor.slot += width) {
                if (count >= most_hits) [[unlikely]] {
                    resume = cursor;
                    return count;
                }
                const unsigned in_run = (1U << std::min(width, cursor.end - cursor.slot)) - 1;
                count += pack(lane_bits(distances<Periodic>(cursor.slot) <= Vector(radius_squared_)) & in_run,
                              cursor.slot, hits + count);
            }
        } while (next_run(cursor));
        resume = cursor;
        return count;
    }

    template <bool Periodic>
    [[nodiscard]] Vector distances(std::uint32_t slot) const noexcept {
        Vector sum(0);
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Vector x = Vector::load_unaligned(table_.column(axis) + slot);
            const Vector centre(centre_[axis]);
            Vector gap = x - centre;
            if constexpr (Periodic) {
                gap = xsimd::min(xsimd::abs(gap), across_edge(x, centre, Vector(table_.grid().half_box[axis])));
            }
            sum = axis == 0 ? gap * gap : sum + (gap * gap);
        }
        return sum;
    }

    /// Writes the slots of the set lanes, and some rubbish after them. Returns how many are set.
    static std::size_t pack(unsigned lanes, std::uint32_t first_slot, std::uint32_t* __restrict hits) noexcept {
        using Quad = std::uint32_t __attribute__((vector_size(16)));
        for (std::uint32_t lane = 0; lane < width; lane += 4) {
            Quad slots;
            std::memcpy(&slots, set_bit_positions[(lanes >> lane) & 15U].data(), sizeof(slots));
            slots += first_slot + lane;
            std::memcpy(hits + std::popcount(lanes & ((1U << lane) - 1)), &slots, sizeof(slots));
        }
        return static_cast<std::size_t>(std::popcount(lanes));
    }

    const PointTable<Real, Dim>& table_;
    Point centre_;
    Real radius_squared_;
    bool is_empty_;
    /// Only then can a point's nearest image be another than itself.
    bool crosses_edge_ = false;
    std::array<BucketRange, 3> ranges_;
};

/// Calls `visit(slot, offset)` for each point within `radius`, until it returns false.
template <class Real, std::size_t Dim, std::predicate<std::uint32_t, const std::array<Real, Dim>&> Visit>
void visit_within(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& centre, Real radius,
                  const Visit& visit) {
    const RadiusScan<Real, Dim> scan(table, centre, radius);
    scan.run([&](std::span<const std::uint32_t> slots) {
        for (const std::uint32_t slot : slots) { // NOLINT(readability-use-anyofallof): that unrolls the visitor.
            if (!visit(slot, scan.offset_to(slot))) {
                return false;
            }
        }
        return true;
    });
}

/// Calls `visit(slot, other slot, offset)` for each ordered pair of distinct points within `radius`, in slot order so
/// that successive lookups read the same runs.
template <class Real, std::size_t Dim, std::predicate<std::uint32_t, std::uint32_t, const std::array<Real, Dim>&> Visit>
void visit_all_neighbors(const PointTable<Real, Dim>& table, Real radius, const Visit& visit,
                         const LoopRunner& runner) {
    if (!(radius >= 0)) {
        throw_bad_radius(radius);
    }
    run_in_pieces(runner, table.size(), 256, [&](std::size_t first, std::size_t last) {
        for (auto slot = static_cast<std::uint32_t>(first); slot < last; ++slot) {
            visit_within(table, table.point(slot), radius,
                         [&](std::uint32_t other, const std::array<Real, Dim>& offset) {
                             return other == slot || visit(slot, other, offset);
                         });
        }
    });
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
