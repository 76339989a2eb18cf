#pragma once

// Gathers and scatters points for `NeighborForce`: between vectors that hold one axis each, and scattered places that
// hold a point each. A place is the byte offset of four numbers, of which those past the point's axes mean nothing.

#include <shoal/kernel/detail/support/simd.hpp>

#include <cstdint>
#include <cstring>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Places count bytes, which spares each use a shift.
template <std::floating_point Number>
Number* at_place(Number* numbers, std::size_t place) noexcept {
    using Byte = std::conditional_t<std::is_const_v<Number>, const std::byte, std::byte>;
    return reinterpret_cast<Number*>(reinterpret_cast<Byte*>(numbers) + place);
}

/// Moves one or two numbers at a time. No number leaves its 128 bits, which costs much on some processors with AVX2.
template <class Real, std::size_t Dim>
class NarrowPlaces {
    using Vector = xsimd::batch<Real>;
    using Axes = std::array<Vector, Dim>;
    static constexpr std::size_t width = Vector::size;

public:
    static Axes load(const Real* numbers, const std::uint32_t* places) noexcept {
        Axes axes;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            axes[axis] = gather_lanes<Real>([&](std::size_t lane) { return at_place(numbers, places[lane])[axis]; });
        }
        return axes;
    }

    /// Two axes go as one, since stores are what this waits for.
    static void subtract(Real* sums, const std::array<std::size_t, width>& places, const Axes& terms) noexcept {
        using Two [[gnu::vector_size(2 * sizeof(Real))]] = Real;
        const LaneArray<Real> even = side_by_side<0>(terms[0], terms[1], std::make_index_sequence<width>{});
        const LaneArray<Real> odd = side_by_side<1>(terms[0], terms[1], std::make_index_sequence<width>{});
        const LaneArray<Real> last_axis = lanes_of(terms[Dim - 1]);
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < width; ++lane) {
            Two sum;
            Two term;
            std::memcpy(&sum, at_place(sums, places[lane]), sizeof(sum));
            std::memcpy(&term, &(lane % 2 == 0 ? even : odd)[lane / 2 * 2], sizeof(term));
            sum -= term;
            std::memcpy(at_place(sums, places[lane]), &sum, sizeof(sum));
            if constexpr (Dim == 3) {
                at_place(sums, places[lane])[2] -= last_axis[lane];
            }
        }
    }

    static void add_all(Real* sum, const Axes& terms) noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            sum[axis] += add_lanes(terms[axis]);
        }
    }

private:
    /// Each even lane of `x` and then that of `y`, or each odd one.
    template <std::size_t Parity, std::size_t... Lane>
    static LaneArray<Real> side_by_side(typename Vector::register_type x, typename Vector::register_type y,
                                        std::index_sequence<Lane...> /*lanes*/) noexcept {
        return lanes_of(Vector(__builtin_shufflevector(x, y, (Lane + Parity + (Lane % 2 * (width - 1)))...)));
    }
};

/// Moves whole places, and transposes them four by four. That takes half the instructions for eight lanes or more.
template <class Real, std::size_t Dim>
class WidePlaces {
    using Vector = xsimd::batch<Real>;
    using Axes = std::array<Vector, Dim>;
    static constexpr std::size_t width = Vector::size;

public:
    static Axes load(const Real* numbers, const std::uint32_t* places) noexcept {
        const auto row = [&](std::size_t first) { return join<width>(numbers, places + first); };
        const Square columns = transpose({{row(0), row(1), row(2), row(3)}});
        Axes axes;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            axes[axis] = columns.rows[axis];
        }
        return axes;
    }

    static void subtract(Real* sums, const std::array<std::size_t, width>& places, const Axes& terms) noexcept {
        const Square square = transpose({{terms[0], terms[1], terms[Dim - 1], terms[Dim - 1]}});
        [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            (add_to(at_place(sums, places[Lane]), -quarter<Lane / 4>(square.rows[Lane % 4])), ...);
        }(std::make_index_sequence<width>{});
    }

    static void add_all(Real* sum, const Axes& terms) noexcept {
        const auto [rows] = transpose({{terms[0], terms[1], terms[Dim - 1], terms[Dim - 1]}});
        const Vector total = (rows[0] + rows[1]) + (rows[2] + rows[3]);
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            add_to(sum, (quarter<Index>(total) + ...));
        }(std::make_index_sequence<width / 4>{});
    }

private:
    using Register = typename Vector::register_type;
    using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;

    struct Square {
        std::array<Vector, 4> rows;
    };

    /// Every fourth of the places, end to end in `Count` lanes.
    template <std::size_t Count>
    static auto join(const Real* numbers, const std::uint32_t* places) noexcept {
        if constexpr (Count == 4) {
            Four point;
            std::memcpy(&point, at_place(numbers, *places), sizeof(point));
            return point;
        } else {
            return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
                return __builtin_shufflevector(join<Count / 2>(numbers, places),
                                               join<Count / 2>(numbers, places + (Count / 2)), Lane...);
            }(std::make_index_sequence<Count>{});
        }
    }

    template <std::size_t Index>
    static Four quarter(Register all) noexcept {
        return __builtin_shufflevector(all, all, 4 * Index, (4 * Index) + 1, (4 * Index) + 2, (4 * Index) + 3);
    }

    static void add_to(Real* place, Four term) noexcept {
        Four sum;
        std::memcpy(&sum, place, sizeof(sum));
        sum += term;
        std::memcpy(place, &sum, sizeof(sum));
    }

    /// In each four lanes, those at `Picks` among the four of `a` and then the four of `b`.
    template <std::array<std::size_t, 4> Picks>
    static Vector mix(Register a, Register b) noexcept {
        return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            return __builtin_shufflevector(a, b,
                                           ((Lane / 4 * 4) + (Picks[Lane % 4] % 4) + (Picks[Lane % 4] / 4 * width))...);
        }(std::make_index_sequence<width>{});
    }

    /// Each type has the picks that take one instruction.
    static Square transpose(const Square& square) noexcept {
        using Picks = std::array<std::size_t, 4>;
        constexpr bool is_float = std::same_as<Real, float>;
        constexpr Picks even = is_float ? Picks{0, 2, 4, 6} : Picks{0, 4, 2, 6};
        constexpr Picks odd = is_float ? Picks{1, 3, 5, 7} : Picks{1, 5, 3, 7};
        constexpr Picks low = is_float ? even : Picks{0, 1, 4, 5};
        constexpr Picks high = is_float ? odd : Picks{2, 3, 6, 7};
        const auto& [a, b, c, d] = square.rows;
        return {{mix<low>(mix<even>(a, b), mix<even>(c, d)), mix<low>(mix<odd>(a, b), mix<odd>(c, d)),
                 mix<high>(mix<even>(a, b), mix<even>(c, d)), mix<high>(mix<odd>(a, b), mix<odd>(c, d))}};
    }
};

template <class Real, std::size_t Dim>
using Places = std::conditional_t<(xsimd::batch<Real>::size < 8), NarrowPlaces<Real, Dim>, WidePlaces<Real, Dim>>;

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
