#pragma once

// The inner loops of `NeighborForce`. A few hundred pairs are measured in one loop. A second loop adds them up, and
// applies the law a little ahead of its sums. In a single loop, each vector would be a chain of instructions too long
// for a core to overlap with the next.

#include <shoal/spatial/detail/pairs/half_lists.hpp>
#include <shoal/spatial/detail/pairs/places.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Law, class Real>
concept ForceLaw = std::is_invocable_r_v<xsimd::batch<Real>, const Law&, xsimd::batch<Real>>;

/// The pairs of one partition of half lists that are being worked on.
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
        if (size_ == 0) {
            return;
        }
        const Vector limit(limit_);
        const auto apply_law = [&](std::size_t at) {
            const Vector distance_squared = Vector::load_aligned(&scalars_[at]);
            const Vector strength = law(xsimd::min(distance_squared, limit));
            xsimd::select(distance_squared < limit, strength, Vector(0)).store_aligned(&scalars_[at]);
        };
        // The law runs on past the last pair.
        for (std::size_t at = 0; at < law_lead; at += width) {
            limit.store_aligned(&scalars_[size_ + at]);
        }
        for (std::size_t at = 0; at < law_lead; at += width) {
            apply_law(at);
        }
        std::size_t at = 0;
        for (const List& list : std::span(lists_).first(list_count_)) {
            at = add_forces(list, at, apply_law);
        }
        size_ = 0;
        list_count_ = 0;
    }

private:
    static constexpr std::size_t width = Vector::size;
    static constexpr std::size_t most_pairs = 256;
    static constexpr std::size_t law_lead = 2 * width;
    using Column = std::array<Real, most_pairs + law_lead>;

    struct List {
        std::size_t own;
        Slots others;
    };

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
            std::array<Vector, Dim> gaps = Places<Real, Dim>::load(points, &list.others[first]);
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                gaps[axis] = ((edges >> axis) & 1U) != 0 ? nearest_gaps(own[axis], gaps[axis], half_box[axis])
                                                         : gaps[axis] - Vector(own[axis]);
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

    /// Returns where the next list starts.
    std::size_t add_forces(const List list, std::size_t start, const std::invocable<std::size_t> auto& apply_law) {
        Real* const sums = sums_;
        std::array<Vector, Dim> totals;
        totals.fill(Vector(0));
        for (std::size_t first = 0; first < list.others.size(); first += width) {
            apply_law(start + first + law_lead);
            const Vector strength = Vector::load_aligned(&scalars_[start + first]);
            std::array<Vector, Dim> forces;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                forces[axis] = strength * Vector::load_aligned(&offsets_[axis][start + first]);
                totals[axis] += forces[axis];
            }
            // All are read before the first store, which some machines let no load overtake until its address is known.
            const auto places = [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
                return std::array<std::size_t, width>{list.others.data()[first + Lane]...};
            }(std::make_index_sequence<width>{});
            Places<Real, Dim>::subtract(sums, places, forces);
        }
        Places<Real, Dim>::add_all(at_place(sums, list.own), totals);
        return start + round_up(list.others.size(), width);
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
