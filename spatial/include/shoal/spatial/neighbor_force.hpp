#pragma once

// Pair forces over a neighbour list.

#include <shoal/spatial/detail/pairs/force_sum.hpp>
#include <shoal/spatial/detail/pairs/list_parameter.hpp>

namespace shoal {

/// The sum of `law(distance_squared) * offset` over the row's neighbours in the resource `List`, a `NeighborList`. Each
/// pair is worked out once, for both of its ends. A `Law` that has members is a resource.
template <class List, class Law>
class NeighborForce;

template <class Position, class... Filters, class Law>
class NeighborForce<NeighborList<Position, Filters...>, Law> {
public:
    explicit NeighborForce(const Position& sum) noexcept : sum_(sum) {}

    const Position* operator->() const noexcept { return &sum_; }
    const Position& operator*() const noexcept { return sum_; }

private:
    Position sum_;
};

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Law, class Position, class... Filters>
class ForceParameter : public MemberParameter<Position, Filters...> {
    static_assert(ForceLaw<Law, RealOf<Position>>,
                  "a law needs `Batch<Real> operator()(Batch<Real> distance_squared) const`, where Real is the type of "
                  "the position's fields");
    using Argument = NeighborForce<NeighborList<Position, Filters...>, Law>;

public:
    static void declare(SystemAccess access) {
        MemberParameter<Position, Filters...>::declare(access);
        if constexpr (!std::is_empty_v<Law>) {
            Parameter<Res<Law>>::declare(access);
        }
    }

    void begin(SystemContext context) {
        MemberParameter<Position, Filters...>::begin(context);
        if constexpr (std::is_empty_v<Law>) {
            sum(Law{}, context.runner());
        } else {
            sum(load<Law>(require_resource<Law>(context).component), context.runner());
        }
    }

    [[nodiscard]] Argument fetch(MemberRows::Numbering members, RowRange rows) const noexcept {
        return Argument(to_position<Position>(totals_[members.member_in(rows.first)]));
    }

private:
    void sum(const Law& law, const LoopRunner& runner) {
        using Sum = ForceSum<RealOf<Position>, FieldsOf<Position>::count>;
        ListAccess::sum_forces<Isa, Sum>(this->list(), law, totals_, runner);
    }

    Buffer<PointOf<Position>> totals_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <class Position, class... Filters, class Law>
struct Parameter<NeighborForce<NeighborList<Position, Filters...>, Law>>
    : detail::ForceParameter<Law, Position, Filters...> {};

} // namespace shoal
