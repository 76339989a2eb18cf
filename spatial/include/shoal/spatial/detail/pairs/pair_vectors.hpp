#pragma once

// The vector arithmetic that all loops over pairs share: measuring pairs, and adding up a group's lanes.

#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/spatial/detail/index/geometry.hpp>
#include <shoal/spatial/detail/index/packing.hpp>
#include <shoal/spatial/detail/pairs/pair_rules.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Calls `visit(i)` for each i below `Count`. With no loop, arrays of vectors stay in registers.
template <std::size_t Count>
void unrolled(const std::invocable<std::size_t> auto& visit) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        (visit(Index), ...);
    }(std::make_index_sequence<Count>{});
}

template <class Real, std::size_t Count>
using Vectors = std::array<xsimd::batch<Real>, Count>;

/// g++ keeps a struct in memory if it is const, or if it is copied as a whole, and then stores to it in every round of
/// a loop. So the loops over pairs have no const structs of vectors, and copy a vector as its register.
template <class Real>
xsimd::batch<Real> by_value(const xsimd::batch<Real>& vector) noexcept {
    return static_cast<typename xsimd::batch<Real>::register_type>(vector);
}

/// One member's first columns in every lane. `cell` is its number in a group's first column.
template <std::size_t Count, class Real>
Vectors<Real, Count> broadcast_columns(const Real* cell) noexcept {
    Vectors<Real, Count> columns;
    unrolled<Count>([&](std::size_t column) { columns[column] = xsimd::batch<Real>(cell[column * group_size]); });
    return columns;
}

/// The same for as many members as a vector holds.
template <std::size_t Count, class Real>
Vectors<Real, Count> load_columns(const Real* cell) noexcept {
    Vectors<Real, Count> columns;
    unrolled<Count>(
        [&](std::size_t column) { columns[column] = xsimd::batch<Real>::load_aligned(cell + (column * group_size)); });
    return columns;
}

/// Returns a bit for each of a group's lanes. `test(lane)` gives the mask of the vector that starts there.
template <class Real>
unsigned test_group(const std::invocable<std::size_t> auto& test) noexcept {
    constexpr std::size_t width = xsimd::batch<Real>::size;
    unsigned bits = 0;
    unrolled<group_size / width>([&](std::size_t part) { bits |= lane_bits(test(part * width)) << (part * width); });
    return bits;
}

/// Writes `16 * run + i` for each set bit i of 16, and returns how many there are. It needs room for 16.
inline std::size_t pack_group(unsigned bits, std::size_t run, std::uint32_t* packed) noexcept {
    const std::size_t low = pack_slots(bits % 256, TileStep<1>{2 * run}, packed);
    return low + pack_slots(bits / 256, TileStep<1>{(2 * run) + 1}, packed + low);
}

/// The square of the range of pairs with these columns.
template <bool IsSized, class Real, std::size_t Dim, std::size_t Count>
xsimd::batch<Real> limit_of(const PairRange<Real, Dim>& range, [[maybe_unused]] const Vectors<Real, Count>& own,
                            [[maybe_unused]] const Vectors<Real, Count>& other) noexcept {
    if constexpr (IsSized) {
        const xsimd::batch<Real> reach = (range.scale * (own[Dim] + other[Dim])) + range.margin;
        return reach * reach;
    } else {
        return range.limit;
    }
}

/// A vector of pairs, from the own ends to the nearest images of the others.
template <class Real, std::size_t Dim, bool IsSized>
struct PairDistances {
    using Vector = xsimd::batch<Real>;

    /// `edges` has a bit for each axis on which a pair may lie across the periodic edge.
    template <std::size_t Count>
    PairDistances(const PairRange<Real, Dim>& range, unsigned edges, const Vectors<Real, Count>& own,
                  const Vectors<Real, Count>& other) noexcept
        : limit(limit_of<IsSized>(range, own, other)) {
        unrolled<Dim>([&](std::size_t axis) { offset[axis] = other[axis] - own[axis]; });
        if (edges != 0) {
            unrolled<Dim>([&](std::size_t axis) {
                if (const Vector half(range.half_box[axis]); ((edges >> axis) & 1U) != 0) {
                    // Each is measured from its own edge, as in `across_edge`.
                    const auto from_edge = [&](const Vector& x) { return x - (half | (x & Vector(Real{-0.0}))); };
                    const Vector across = from_edge(other[axis]) - from_edge(own[axis]);
                    offset[axis] = xsimd::select(xsimd::abs(offset[axis]) > half, across, offset[axis]);
                }
            });
        }
        squared = offset[0] * offset[0];
        unrolled<Dim - 1>([&](std::size_t axis) { squared += offset[axis + 1] * offset[axis + 1]; });
    }

    [[nodiscard]] xsimd::batch_bool<Real> in_range() const noexcept { return squared < limit; }

    Vectors<Real, Dim> offset;
    Vector squared;
    Vector limit;
};

/// Keeps two members in one place from spoiling a sum. Most laws divide by the distance, and have no finite answer
/// there.
template <class Real>
struct CountedPairs {
    using Vector = xsimd::batch<Real>;
    using Mask = xsimd::batch_bool<Real>;

    CountedPairs(const Mask& counts, const Vector& distance_squared, const Vector& limit) noexcept
        : squared(xsimd::select(counts, distance_squared, limit)) {}

    [[nodiscard]] Mask coincide() const noexcept { return squared < Vector(std::numeric_limits<Real>::min()); }
    [[nodiscard]] bool do_any_coincide() const noexcept { return lane_bits(coincide()) != 0; }
    /// Replaces what isn't finite in the lanes that coincide.
    [[nodiscard]] Vector finite_or(const Vector& term, Real fallback) const noexcept {
        const Mask is_finite = xsimd::abs(term) <= Vector(std::numeric_limits<Real>::max());
        return xsimd::select(coincide(), xsimd::select(is_finite, term, Vector(fallback)), term);
    }

    /// What a law is given: the limit stands in for the lanes that don't count.
    Vector squared;
};

/// The number of each lane in a group.
template <class Real>
alignas(64) inline constexpr std::array<Real, group_size> lane_numbers{0, 1, 2,  3,  4,  5,  6,  7,
                                                                       8, 9, 10, 11, 12, 13, 14, 15};

// A group's lanes are always added in halves: lane i and lane i + 8, then those sums 4 apart, then 2 and then 1.

/// Adds `From` lanes until `To` are left. `load(i)` gives the `To` lanes from i on.
template <std::size_t To, std::size_t From = group_size>
auto fold_to(const std::invocable<std::size_t> auto& load, std::size_t first = 0) noexcept {
    if constexpr (To == From) {
        return load(first);
    } else {
        return fold_to<2 * To, From>(load, first) + fold_to<2 * To, From>(load, first + To);
    }
}

template <class Real>
xsimd::batch<Real> fold_to_vector(const Real* lanes) noexcept {
    return fold_to<xsimd::batch<Real>::size>(
        [=](std::size_t i) { return xsimd::batch<Real>::load_aligned(lanes + i); });
}

/// Folds `Count` rows of lanes, which lie `stride` apart, side by side into one vector. With a row for each of the
/// vector's lanes, that lane is the row's sum. It takes a few instructions a row.
template <std::size_t Count, class Real>
xsimd::batch<Real> fold_rows(const Real* rows, [[maybe_unused]] std::size_t stride) noexcept {
    using Vector = xsimd::batch<Real>;
    if constexpr (Count == 1) {
        return fold_to_vector(rows);
    } else {
        const typename Vector::register_type a = fold_rows<Count / 2>(rows, stride);
        const typename Vector::register_type b = fold_rows<Count / 2>(rows + (Count / 2 * stride), stride);
        return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            constexpr std::size_t half = Vector::size / Count;
            return Vector(__builtin_shufflevector(a, b, ((Lane / half * 2 * half) + (Lane % half))...)) +
                   Vector(__builtin_shufflevector(a, b, ((Lane / half * 2 * half) + (Lane % half) + half)...));
        }(std::make_index_sequence<Vector::size>{});
    }
}

template <class Real>
void add_to_lanes(Real* lanes, const xsimd::batch<Real>& term) noexcept {
    (xsimd::batch<Real>::load_aligned(lanes) + term).store_aligned(lanes);
}

/// Leaves the other lanes of the sum as they are, whatever the term holds there.
template <bool Subtracts = false, class Real>
xsimd::batch<Real> add_where(const xsimd::batch_bool<Real>& counts, const xsimd::batch<Real>& sum,
                             const xsimd::batch<Real>& term) noexcept {
#ifdef __AVX512F__
    if constexpr (std::same_as<Real, float>) {
        return Subtracts ? _mm512_mask_sub_ps(sum, counts.data, sum, term)
                         : _mm512_mask_add_ps(sum, counts.data, sum, term);
    } else {
        return Subtracts ? _mm512_mask_sub_pd(sum, counts.data, sum, term)
                         : _mm512_mask_add_pd(sum, counts.data, sum, term);
    }
#else
    const xsimd::batch<Real> counted = xsimd::select(counts, term, xsimd::batch<Real>(0));
    return Subtracts ? sum - counted : sum + counted;
#endif
}

template <class Real, std::size_t Count>
void add_to_columns(const xsimd::batch_bool<Real>& counts, Real* cell, const Vectors<Real, Count>& terms) noexcept {
    unrolled<Count>([&](std::size_t i) {
        Real* const lanes = cell + (i * group_size);
        add_where(counts, xsimd::batch<Real>::load_aligned(lanes), terms[i]).store_aligned(lanes);
    });
}

/// A group's worth of lanes for each of `Count` sums.
template <class Real, std::size_t Count>
class LaneSums {
public:
    void add(const xsimd::batch_bool<Real>& counts, std::size_t first_lane,
             const Vectors<Real, Count>& terms) noexcept {
        if constexpr (Count != 0) {
            add_to_columns(counts, &lanes_[first_lane], terms);
        }
    }
    [[nodiscard]] Real sum_of(std::size_t index) const noexcept {
        const LaneArray<Real> left = lanes_of(fold_to_vector(&lanes_[index * group_size]));
        return fold_to<1, xsimd::batch<Real>::size>([&](std::size_t i) { return left[i]; });
    }
    /// Moves the sums on into doubles, before a float would lose much of them.
    void flush(std::array<double, Count>& totals) noexcept {
        unrolled<Count>([&](std::size_t i) { totals[i] += sum_of(i); });
        lanes_ = {};
    }

private:
    alignas(cache_line) std::array<Real, Count * group_size> lanes_{};
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
