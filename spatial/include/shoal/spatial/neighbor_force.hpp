#pragma once

// Pair forces over a neighbour list.

#include <shoal/spatial/detail/pairs/sum_parameter.hpp>

namespace shoal {

/// The sum of `law(distance_squared) * offset` over the row's neighbours in the resource `List`, a `NeighborList`. Each
/// pair is worked out once, for both of its ends. A `Law` that has members is a resource.
template <class List, class Law>
class NeighborForce;

template <class Position, class... Terms, class Law>
class NeighborForce<NeighborList<Position, Terms...>, Law> {
public:
    explicit NeighborForce(const Position& sum) noexcept : sum_(sum) {}

    const Position* operator->() const noexcept { return &sum_; }
    const Position& operator*() const noexcept { return sum_; }

private:
    Position sum_;
};

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

/// The law of a `PairSum` for a force along the offset.
template <class Law, class Position>
struct CentralForce {
    using Vector = Batch<RealOf<Position>>;
    static constexpr bool is_law = std::is_invocable_r_v<Vector, const Law&, Vector>;
    static_assert(is_law, "a law needs `Batch<Real> operator()(Batch<Real> distance_squared) const`, where Real is the "
                          "type of the position's fields");

    auto operator()(const auto& pair) const {
        Lanes<Position> force = pair.offset;
        if constexpr (is_law) {
            const Vector strength = law(pair.distance_squared);
            visit_fields<Position>(force, [&](Vector& field, std::size_t) { field *= strength; });
        }
        return pair.opposite(force);
    }

    std::conditional_t<CheapToCopy<Law>, Law, const Law&> law;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <class Position, class... Terms, class Law>
struct Parameter<NeighborForce<NeighborList<Position, Terms...>, Law>>
    : detail::SumParameter<NeighborList<Position, Terms...>, Law, detail::CentralForce<Law, Position>> {
    static auto fetch(const typename Parameter::Cursor& cursor, RowRange rows) noexcept {
        return NeighborForce<NeighborList<Position, Terms...>, Law>(cursor.sum_in(rows.first));
    }
};

} // namespace shoal
