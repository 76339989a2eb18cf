#pragma once

// How an index or a neighbour list is declared: its position, and the terms that say which entities it holds.

#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/spatial/options.hpp>
#include <shoal/spatial/transform.hpp>

namespace shoal::detail {

/// A split component whose fields are two or three floats or doubles. They may lie in a member, as a vector or an
/// array.
template <class Position>
concept PositionComponent = Split<Position> && !is_transform<Position> && FieldsOf<Position>::one_type &&
                            Space<typename FieldsOf<Position>::FirstField, FieldsOf<Position>::count>;

template <PositionComponent Position>
using RealOf = typename FieldsOf<Position>::FirstField;

template <PositionComponent Position>
using PointOf = std::array<RealOf<Position>, FieldsOf<Position>::count>;

template <PositionComponent Position>
PointOf<Position> to_point(const Position& position) noexcept {
    PointOf<Position> point;
    visit_fields<Position>(position, [&](RealOf<Position> field, std::size_t axis) { point[axis] = field; });
    return point;
}

template <PositionComponent Position>
Position to_position(const PointOf<Position>& point) noexcept {
    auto position = blank<Position>();
    visit_fields<Position>(position, [&](RealOf<Position>& field, std::size_t axis) { field = point[axis]; });
    return position;
}

template <class T>
inline constexpr bool is_filter = false;
template <class... Components>
inline constexpr bool is_filter<With<Components...>> = true;
template <class... Components>
inline constexpr bool is_filter<Without<Components...>> = true;

template <>
inline constexpr bool is_filter<OnOrOff> = true;

template <class T>
inline constexpr bool is_carry = false;
template <class... Components>
inline constexpr bool is_carry<Carry<Components...>> = true;

template <class T>
inline constexpr bool is_sizing = false;
template <class Extent>
inline constexpr bool is_sizing<SizedBy<Extent>> = true;

template <class T>
concept Filter = is_filter<T>;

template <class T>
concept IndexTerm = is_filter<T> || is_carry<T> || is_sizing<T>;

template <IndexTerm Term>
TypeList<> sized_by(Term);
template <class Extent>
TypeList<Extent> sized_by(SizedBy<Extent>);

template <IndexTerm Term>
TypeList<> carried_by(Term);
template <class... Components>
TypeList<Components...> carried_by(Carry<Components...>);

template <IndexTerm Term>
void narrow_rows([[maybe_unused]] SystemAccess access, Term /*term*/) {
    if constexpr (Filter<Term>) {
        Parameter<Term>::declare(access);
    }
}

/// The filter for an index's members, which have all of `Reads` and pass the terms.
template <class... Reads, class... Terms>
RowFilter member_filter(TypeList<Reads...> /*reads*/, TypeList<Terms...> /*terms*/) {
    Uses uses;
    narrow_rows(SystemAccess(uses), With<Reads...>{});
    (narrow_rows(SystemAccess(uses), Terms{}), ...);
    uses.filter.refuse_built_in_relation();
    return std::move(uses.filter);
}

} // namespace shoal::detail
