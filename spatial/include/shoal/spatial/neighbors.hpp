#pragma once

#include <shoal/kernel/lanes.hpp>
#include <shoal/spatial/detail/list_parameter.hpp>

#include <concepts>
#include <numeric>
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
    NeighborRow(const List& list, std::size_t member) noexcept : list_(list), member_(member) {
        for (std::size_t axis = 0; axis < near_edge_.size(); ++axis) {
            const double to_edge = list.table_.half_box()[axis] - std::abs(list.points_[member][axis]);
            near_edge_[axis] = to_edge <= list.options_.cutoff;
        }
    }

    /// Calls `visit(entity, offset, distance_squared)` for each neighbour. The offset leads to its nearest image.
    template <std::invocable<Entity, const Position&, Real> Visit>
    void each(Visit visit) const {
        for (const std::uint32_t other : list_.list_of(member_)) {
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

        const std::span<const std::uint32_t> others = list_.list_of(member_);
        const Vector limit(cutoff_squared());
        for (std::size_t first = 0; first < others.size(); first += Vector::size) {
            const Lanes<Position> offset = offsets_to<Vector>(&others[first], std::make_index_sequence<Vector::size>{});
            Vector distance_squared(0);
            visit_fields<Position>(offset, [&](const Vector& gap, std::size_t axis) {
                distance_squared = axis == 0 ? gap * gap : distance_squared + (gap * gap);
            });
            const auto counts = (distance_squared < limit) & first_lanes<Real>(others.size() - first);
            const Lanes<Sum> terms = term(offset, xsimd::select(counts, distance_squared, limit));
            visit_fields<Sum>(totals, terms, [&](Vector& total, const Vector& value, std::size_t) {
                total += xsimd::select(counts, value, Vector(0));
            });
        }

        auto result = blank<Sum>();
        visit_fields<Sum>(result, totals, [](Real& field, const Vector& total, std::size_t) {
            const LaneArray<Real> lanes = lanes_of(total);
            field = std::accumulate(lanes.begin() + 1, lanes.end(), lanes.front());
        });
        return result;
    }

private:
    [[nodiscard]] Real cutoff_squared() const noexcept {
        return static_cast<Real>(list_.options_.cutoff * list_.options_.cutoff);
    }

    // Plain loads: gather instructions are no faster on most processors, and far slower on some.
    template <class Vector, std::size_t... Lane>
    Lanes<Position> offsets_to(const std::uint32_t* others, std::index_sequence<Lane...> /*lanes*/) const noexcept {
        const Point* points = list_.points_.data();
        Lanes<Position> offset;
        visit_fields<Position>(offset, [&](Vector& gap, std::size_t axis) {
            const Vector x(typename Vector::register_type{points[others[Lane]][axis]...});
            const Vector own(points[member_][axis]);
            gap = x - own;
            if (near_edge_[axis]) {
                const Vector half(list_.table_.half_box()[axis]);
                gap = xsimd::select(xsimd::abs(gap) > half, xsimd::copysign(across_edge(x, own, half), own), gap);
            }
        });
        return offset;
    }

    const List& list_;
    std::size_t member_;
    /// Per axis: only then can a neighbour's nearest image be another than itself.
    std::array<bool, std::tuple_size_v<Point>> near_edge_{};
};

template <class Filter>
inline constexpr bool requires_off = false;
template <class... Components>
inline constexpr bool requires_off<With<Components...>> = (std::same_as<Components, SwitchedOff> || ...);

} // namespace detail

/// The row's neighbours in the resource `List`, a `NeighborList`, at their positions when the system began. The
/// system visits only the list's members.
template <class List>
struct Neighbors : detail::NeighborRow<List> {
    using detail::NeighborRow<List>::NeighborRow;
};

template <class Position, class... Filters>
struct Parameter<Neighbors<NeighborList<Position, Filters...>>> : detail::ListParameter<Position, Filters...> {
    static constexpr bool visits_rows = true;
    static constexpr bool detail_selects_rows =
        detail::Sparse<Position> || (Parameter<Filters>::detail_selects_rows || ...);
    static constexpr unsigned detail_forms = detail::row_form;

    static void declare(SystemAccess access) {
        Parameter::ListParameter::declare(access);
        Parameter<With<Position>>::declare(access);
        (Parameter<Filters>::declare(access), ...);
        // An entity that is off is no member, even if the system asks for it.
        if constexpr (!((std::same_as<Filters, OnOrOff> || detail::requires_off<Filters>) || ...)) {
            Parameter<Without<SwitchedOff>>::declare(access);
        }
    }
    [[nodiscard]] detail::MemberRows::Numbering open(BlockContext block) const noexcept {
        return this->members().numbering(*block.detail_state().matched, block.detail_state().block_in_archetype);
    }
    [[nodiscard]] Neighbors<NeighborList<Position, Filters...>> fetch(detail::MemberRows::Numbering members,
                                                                      RowRange rows) const noexcept {
        return {this->list(), members.member_in(rows.first)};
    }
};

} // namespace shoal
