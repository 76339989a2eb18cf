#pragma once

// Pairs are measured, given to the law and added up in three loops, a few hundred at a time. In one loop, each vector
// would be a chain of instructions too long for a core to overlap with the next.

#include <shoal/spatial/detail/half_lists.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Law, class Real>
concept ForceLaw = std::is_invocable_r_v<xsimd::batch<Real>, const Law&, xsimd::batch<Real>>;

/// The pairs of one piece of half lists that are being worked on.
template <class Real, std::size_t Dim>
class ForceStrip {
    using Vector = xsimd::batch<Real>;
    using Point = std::array<Real, Dim>;

public:
    /// The points, which are wrapped into the box, and their sums go by place.
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): `measure` fills the columns.
    ForceStrip(const Real* points, Real* sums, const Point& half_box, double cutoff) noexcept
        : points_(points), sums_(sums), half_box_(half_box), cutoff_(cutoff),
          limit_(static_cast<Real>(cutoff * cutoff)) {}

    /// The sums are complete only after `flush`.
    void add(std::size_t own, Slots others, const ForceLaw<Real> auto& law) {
        const unsigned edges = edges_near(own);
        while (!others.empty()) {
            const List list{own, others.first(std::min(others.size(), most_pairs - size_))};
            if (edges == 0) {
                measure(list, 0); // Compiled without the edges' branches.
            } else {
                measure(list, edges);
            }
            lists_[list_count_++] = list;
            size_ += round_up(list.others.size(), width);
            others = others.subspan(list.others.size());
            if (size_ == most_pairs) {
                flush(law);
            }
        }
    }

    [[gnu::noinline]] SHOAL_DETAIL_FLATTEN void flush(const ForceLaw<Real> auto& law) {
        const Vector limit(limit_);
        for (std::size_t at = 0, end = size_; at < end; at += width) {
            const Vector distance_squared = Vector::load_aligned(&scalars_[at]);
            const Vector strength = law(xsimd::min(distance_squared, limit));
            xsimd::select(distance_squared < limit, strength, Vector(0)).store_aligned(&scalars_[at]);
        }
        std::size_t at = 0;
        for (const List& list : std::span(lists_).first(list_count_)) {
            add_forces(list, at);
            at += round_up(list.others.size(), width);
        }
        size_ = 0;
        list_count_ = 0;
    }

private:
    static constexpr std::size_t width = Vector::size;
    static constexpr std::size_t most_pairs = 256;
    using Column = std::array<Real, most_pairs + width>;

    struct List {
        std::size_t own;
        Slots others;
    };

    /// Places count bytes, which spares each pair a shift in two loops.
    template <std::floating_point Number>
    static Number* at_place(Number* numbers, std::size_t place) noexcept {
        using Byte = std::conditional_t<std::is_const_v<Number>, const std::byte, std::byte>;
        return reinterpret_cast<Number*>(reinterpret_cast<Byte*>(numbers) + place);
    }

    /// A bit for each axis.
    [[nodiscard]] unsigned edges_near(std::size_t own) const noexcept {
        unsigned edges = 0;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            edges |= is_near_edge(at_place(points_, own)[axis], half_box_[axis], cutoff_) ? 1U << axis : 0;
        }
        return edges;
    }

    void measure(const List list, const unsigned edges) noexcept {
        const Real* const points = points_;
        const Point half_box = half_box_;
        const std::size_t start = size_;
        Point own;
        std::copy_n(at_place(points, list.own), Dim, own.begin());
        for (std::size_t first = 0; first < list.others.size(); first += width) {
            const std::uint32_t* places = &list.others[first];
            std::array<Vector, Dim> gaps;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                const Vector x =
                    gather_lanes<Real>([&](std::size_t lane) { return at_place(points, places[lane])[axis]; });
                gaps[axis] =
                    ((edges >> axis) & 1U) != 0 ? nearest_gaps(own[axis], x, half_box[axis]) : x - Vector(own[axis]);
            }
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                gaps[axis].store_aligned(&offsets_[axis][start + first]);
            }
            sum_of_squares<Dim>([&](std::size_t axis) { return gaps[axis]; }).store_aligned(&scalars_[start + first]);
        }
        // The last vector has read on into the next list.
        Vector(limit_).store_unaligned(&scalars_[start + list.others.size()]);
        for (Column& offsets : offsets_) {
            Vector(0).store_unaligned(&offsets[start + list.others.size()]);
        }
    }

    void add_forces(const List list, std::size_t start) const noexcept {
        Real* const sums = sums_;
        std::array<Vector, Dim> totals;
        totals.fill(Vector(0));
        for (std::size_t first = 0; first < list.others.size(); first += width) {
            const Vector strength = Vector::load_aligned(&scalars_[start + first]);
            std::array<Vector, Dim> forces;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                forces[axis] = strength * Vector::load_aligned(&offsets_[axis][start + first]);
                totals[axis] += forces[axis];
            }
            subtract_at(sums, &list.others[first], forces, std::make_index_sequence<width>{});
        }
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            at_place(sums, list.own)[axis] += add_lanes(totals[axis]);
        }
    }

    /// Each even lane of `x` and then that of `y`, or each odd one. No number leaves its 128 bits, which is cheapest.
    template <std::size_t Parity, std::size_t... Lane>
    static LaneArray<Real> side_by_side(typename Vector::register_type x, typename Vector::register_type y,
                                        std::index_sequence<Lane...> /*lanes*/) noexcept {
        return lanes_of(Vector(__builtin_shufflevector(x, y, (Lane + Parity + (Lane % 2 * (width - 1)))...)));
    }

    /// Two axes go as one, since stores are what this waits for.
    template <std::size_t... Lane>
    static void subtract_at(Real* sums, const std::uint32_t* places, const std::array<Vector, Dim>& forces,
                            std::index_sequence<Lane...> lanes) noexcept {
        using Two [[gnu::vector_size(2 * sizeof(Real))]] = Real;
        // All are read before the first store, which some machines let no load overtake until its address is known.
        const std::array<std::size_t, width> to{places[Lane]...};
        const LaneArray<Real> even = side_by_side<0>(forces[0], forces[1], lanes);
        const LaneArray<Real> odd = side_by_side<1>(forces[0], forces[1], lanes);
        const LaneArray<Real> last_axis = lanes_of(forces[Dim - 1]);
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < width; ++lane) {
            Two sum;
            Two force;
            std::memcpy(&sum, at_place(sums, to[lane]), sizeof(sum));
            std::memcpy(&force, &(lane % 2 == 0 ? even : odd)[lane / 2 * 2], sizeof(force));
            sum -= force;
            std::memcpy(at_place(sums, to[lane]), &sum, sizeof(sum));
            if constexpr (Dim == 3) {
                at_place(sums, to[lane])[2] -= last_axis[lane];
            }
        }
    }

    alignas(cache_line) std::array<Column, Dim> offsets_;
    /// Each pair's squared distance, and then its strength.
    Column scalars_;
    std::array<List, most_pairs / width> lists_;
    std::size_t list_count_ = 0;
    /// Each list starts at a whole vector.
    std::size_t size_ = 0;
    const Real* points_;
    Real* sums_;
    Point half_box_;
    double cutoff_;
    Real limit_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
