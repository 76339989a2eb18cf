#pragma once

// Moves numbers between vectors that hold one column each, and scattered rows that hold four columns side by side.

#include <shoal/spatial/detail/pairs/pair_vectors.hpp>

#include <cstring>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Real>
class Quads {
    using Vector = xsimd::batch<Real>;
    using Register = typename Vector::register_type;
    using Four [[gnu::vector_size(quad * sizeof(Real))]] = Real;
    static constexpr std::size_t width = Vector::size;

public:
    /// `row_of(lane)` points to that lane's numbers, of which there are `Count` in whole quads.
    template <std::size_t Count>
    static Vectors<Real, Count> gather(const std::invocable<std::size_t> auto& row_of) noexcept {
        Vectors<Real, Count> columns;
        if constexpr (width < quad) {
            unrolled<Count>([&](std::size_t i) {
                columns[i] = gather_lanes<Real>([&](std::size_t lane) { return row_of(lane)[i]; });
            });
        } else {
            unrolled<Count / quad>([&](std::size_t nth) {
                const auto joined = [&](std::size_t first) {
                    return join<width>([&](std::size_t lane) { return row_of(lane) + (nth * quad); }, first);
                };
                transpose(joined(0), joined(1), joined(2), joined(3), &columns[nth * quad]);
            });
        }
        return columns;
    }

    /// Some columns, turned into a row for each lane. Zeros fill the last quad.
    template <std::size_t Count>
    class Rows {
    public:
        explicit Rows(const Vectors<Real, Count>& columns) noexcept {
            const auto column = [&](std::size_t i) { return i < Count ? by_value(columns[i]) : Vector(0); };
            unrolled<quads>([&](std::size_t nth) {
                const std::size_t first = nth * quad;
                if constexpr (width < quad) {
                    unrolled<quad>([&](std::size_t i) { vectors_[first + i] = column(first + i); });
                } else {
                    transpose(column(first), column(first + 1), column(first + 2), column(first + 3), &vectors_[first]);
                }
            });
        }

        template <std::size_t Lane>
        void add_to(Real* row) const noexcept {
            visit_row<Lane>([row](std::size_t first, const Four& numbers) {
                Four sum;
                std::memcpy(&sum, row + first, sizeof(sum));
                sum += numbers;
                std::memcpy(row + first, &sum, sizeof(sum));
            });
        }
        template <std::size_t Lane>
        void store(Real* row) const noexcept {
            visit_row<Lane>(
                [row](std::size_t first, const Four& numbers) { std::memcpy(row + first, &numbers, sizeof(numbers)); });
        }

    private:
        static constexpr std::size_t quads = (Count + quad - 1) / quad;

        template <std::size_t Lane>
        void visit_row(const auto& visit) const noexcept {
            unrolled<quads>([&](std::size_t nth) {
                const auto vector = [&](std::size_t i) -> Register { return vectors_[(nth * quad) + i]; };
                if constexpr (width < quad) {
                    visit(nth * quad, Four{vector(0)[Lane], vector(1)[Lane], vector(2)[Lane], vector(3)[Lane]});
                } else {
                    constexpr std::size_t first = Lane / quad * quad;
                    const Register all = vector(Lane % quad);
                    visit(nth * quad, __builtin_shufflevector(all, all, first, first + 1, first + 2, first + 3));
                }
            });
        }

        Vectors<Real, quads * quad> vectors_;
    };

private:
    /// The quads of every fourth lane from `first` on, end to end in `Count` lanes.
    template <std::size_t Count>
    static auto join(const auto& quad_of, std::size_t first) noexcept {
        if constexpr (Count == quad) {
            Four numbers;
            std::memcpy(&numbers, quad_of(first), sizeof(numbers));
            return numbers;
        } else {
            return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
                return __builtin_shufflevector(join<Count / 2>(quad_of, first),
                                               join<Count / 2>(quad_of, first + (Count / 2)), Lane...);
            }(std::make_index_sequence<Count>{});
        }
    }

    /// In each four lanes, those at `Picks` among the four of `a` and then the four of `b`.
    template <std::array<std::size_t, quad> Picks>
    static Register mix(Register a, Register b) noexcept {
        return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            return __builtin_shufflevector(a, b,
                                           ((Lane / 4 * 4) + (Picks[Lane % 4] % 4) + (Picks[Lane % 4] / 4 * width))...);
        }(std::make_index_sequence<width>{});
    }

    /// Transposes each square of four lanes by four vectors. Each type has the picks that take one instruction.
    static void transpose(Register a, Register b, Register c, Register d, Vector* turned) noexcept {
        using Picks = std::array<std::size_t, quad>;
        constexpr bool is_float = std::same_as<Real, float>;
        constexpr Picks even = is_float ? Picks{0, 2, 4, 6} : Picks{0, 4, 2, 6};
        constexpr Picks odd = is_float ? Picks{1, 3, 5, 7} : Picks{1, 5, 3, 7};
        constexpr Picks low = is_float ? even : Picks{0, 1, 4, 5};
        constexpr Picks high = is_float ? odd : Picks{2, 3, 6, 7};
        turned[0] = mix<low>(mix<even>(a, b), mix<even>(c, d));
        turned[1] = mix<low>(mix<odd>(a, b), mix<odd>(c, d));
        turned[2] = mix<high>(mix<even>(a, b), mix<even>(c, d));
        turned[3] = mix<high>(mix<odd>(a, b), mix<odd>(c, d));
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
