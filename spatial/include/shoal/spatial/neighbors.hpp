#pragma once

// Any sum or visit over a row's neighbours in a neighbour list.

#include <shoal/kernel/lanes.hpp>
#include <shoal/spatial/detail/pairs/list_parameter.hpp>

#include <concepts>
#include <utility>

namespace shoal {
namespace detail {

/// One member's view of a neighbour list.
template <class Position, class... Filters>
class NeighborRow<NeighborList<Position, Filters...>> {
    using List = NeighborList<Position, Filters...>;
    using Real = RealOf<Position>;
    using Point = PointOf<Position>;

    template <Split Sum>
    static Sum sum_type(Lanes<Sum>);

public:
    NeighborRow(const List& list, const FullLists& lists, std::size_t member) noexcept
        : list_(list), others_(lists.of(member)), member_(member) {
        for (std::size_t axis = 0; axis < near_edge_.size(); ++axis) {
            near_edge_[axis] =
                is_near_edge(list.points_[member][axis], list.table_.half_box()[axis], list.options_.cutoff);
        }
    }

    /// Calls `visit(entity, offset, distance_squared)` for each neighbour. The offset leads to its nearest image.
    template <std::invocable<Entity, const Position&, Real> Visit>
    void each(Visit visit) const {
        for (const std::uint32_t other : others_) {
            const Point offset = nearest_offset(list_.points_[member_], list_.points_[other], list_.table_.half_box());
            if (const Real distance_squared = length_squared(offset); distance_squared < cutoff_squared()) {
                visit(list_.entities_[other], to_position<Position>(offset), distance_squared);
            }
        }
    }

    /// The sum over the neighbours of `term(offset, distance_squared)`, which gets a batch of them and returns the
    /// `Lanes<Sum>` of any type whose fields are of the position's type. Spare lanes never reach the sum.
    template <std::invocable<const Lanes<Position>&, Batch<Real>> Term,
              class Sum = decltype(sum_type(
                  std::declval<std::invoke_result_t<const Term&, const Lanes<Position>&, Batch<Real>>>()))>
    [[nodiscard]] Sum sum(const Term& term) const {
        using Vector = Batch<Real>;
        static_assert(FieldsOf<Sum>::one_type && std::same_as<typename FieldsOf<Sum>::FirstField, Real>,
                      "a sum over neighbours shares their lanes: give all its fields the position's type");
        Lanes<Sum> totals;
        visit_fields<Sum>(totals, [](Vector& total, std::size_t) { total = Vector(0); });

        const Vector limit(cutoff_squared());
        for (std::size_t first = 0; first < others_.size(); first += Vector::size) {
            const Lanes<Position> offset = offsets_to<Vector>(&others_[first]);
            Vector distance_squared(0);
            visit_fields<Position>(offset, [&](const Vector& gap, std::size_t axis) {
                distance_squared = axis == 0 ? gap * gap : distance_squared + (gap * gap);
            });
            const auto counts = (distance_squared < limit) & first_lanes<Real>(others_.size() - first);
            const Lanes<Sum> terms = term(offset, xsimd::select(counts, distance_squared, limit));
            visit_fields<Sum>(totals, terms, [&](Vector& total, const Vector& value, std::size_t) {
                total += xsimd::select(counts, value, Vector(0));
            });
        }

        auto result = blank<Sum>();
        visit_fields<Sum>(result, totals,
                          [](Real& field, const Vector& total, std::size_t) { field = add_lanes(total); });
        return result;
    }

private:
    [[nodiscard]] Real cutoff_squared() const noexcept {
        return static_cast<Real>(list_.options_.cutoff * list_.options_.cutoff);
    }

    template <class Vector>
    Lanes<Position> offsets_to(const std::uint32_t* others) const noexcept {
        const Point* points = list_.points_.data();
        Lanes<Position> offset;
        visit_fields<Position>(offset, [&](Vector& gap, std::size_t axis) {
            const Vector x = gather_lanes<Real>([&](std::size_t lane) { return points[others[lane]][axis]; });
            const Real own = points[member_][axis];
            gap = near_edge_[axis] ? nearest_gaps(own, x, list_.table_.half_box()[axis]) : x - Vector(own);
        });
        return offset;
    }

    const List& list_;
    Slots others_;
    std::size_t member_;
    std::array<bool, std::tuple_size_v<Point>> near_edge_{};
};

} // namespace detail

/// The row's neighbours in the resource `List`, a `NeighborList`, at their positions when the system began. The
/// system visits only the list's members.
template <class List>
struct Neighbors : detail::NeighborRow<List> {
    using detail::NeighborRow<List>::NeighborRow;
};

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Position, class... Filters>
class NeighborsParameter : public MemberParameter<Position, Filters...> {
public:
    void begin(SystemContext context) {
        MemberParameter<Position, Filters...>::begin(context);
        lists_ = &ListAccess::full_lists<Isa>(this->list(), context.runner());
    }
    [[nodiscard]] Neighbors<NeighborList<Position, Filters...>> fetch(MemberRows::Numbering members,
                                                                      RowRange rows) const noexcept {
        return {this->list(), *lists_, members.member_in(rows.first)};
    }

private:
    const FullLists* lists_ = nullptr;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <class Position, class... Filters>
struct Parameter<Neighbors<NeighborList<Position, Filters...>>> : detail::NeighborsParameter<Position, Filters...> {};

} // namespace shoal
