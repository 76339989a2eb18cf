#pragma once

// The elementary functions of one number. They use only operations that IEEE 754 rounds in one way, so every processor
// gives the same bits. They have no branch and no table, so a loop that calls them vectorises. Each reduces its
// argument to a short interval, and sums a Taylor series there.

#include <shoal/kernel/detail/support/isa.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#define SHOAL_DETAIL_INLINE [[nodiscard, gnu::always_inline]] inline

namespace shoal::detail {

template <class Real>
concept FloatOrDouble = std::same_as<Real, float> || std::same_as<Real, double>;

inline namespace SHOAL_DETAIL_ISA {

template <FloatOrDouble Real>
struct Elementary {
    static constexpr bool is_double = sizeof(Real) == sizeof(double);
    using Bits = std::conditional_t<is_double, std::uint64_t, std::uint32_t>;
    using Wide = Elementary<double>;

    static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
    static constexpr Real bias = std::numeric_limits<Real>::max_exponent - 1;
    static constexpr Real infinity = std::numeric_limits<Real>::infinity();
    static constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    /// From here on, all numbers are whole.
    static constexpr Real first_whole = Real(Bits{1} << fraction_bits);
    /// The first part is short, so that its product with an exponent is exact.
    // NOLINTNEXTLINE(modernize-use-std-numbers)
    static constexpr Real ln2_high = is_double ? Real(0x1.62E42FEEp-1) : Real(0x1.62E4p-1);
    static constexpr Real ln2_low = is_double ? Real(0x1.A39EF35793C76p-33) : Real(0x1.7F7D1CF79ABCAp-20);

    /// A number in twice the precision.
    struct Sum {
        Real high;
        Real low;
    };

    SHOAL_DETAIL_INLINE static Bits bits(Real x) noexcept { return std::bit_cast<Bits>(x); }
    SHOAL_DETAIL_INLINE static Real real(Bits x) noexcept { return std::bit_cast<Real>(x); }
    /// A conditional expression would become a branch.
    SHOAL_DETAIL_INLINE static Real pick(bool condition, Real yes, Real no) noexcept {
        const Bits mask = condition ? ~Bits{} : Bits{};
        return real((bits(yes) & mask) | (bits(no) & ~mask));
    }
    /// For a magnitude below half of `first_whole`.
    SHOAL_DETAIL_INLINE static Real nearest_whole(Real x) noexcept {
        return (x + (Real(1.5) * first_whole)) - (Real(1.5) * first_whole);
    }
    SHOAL_DETAIL_INLINE static Real two_to(Real whole) noexcept {
        return real(bits(whole + (first_whole + bias)) << fraction_bits);
    }

    /// Exact if `a` is 0 or the larger (Dekker, 1971).
    SHOAL_DETAIL_INLINE static Sum exact_sum(Real a, Real b) noexcept { return {a + b, (a - (a + b)) + b}; }
    SHOAL_DETAIL_INLINE static Sum exact_product(Real a, Real b) noexcept {
        constexpr Real splitter = Real((Bits{1} << ((fraction_bits + 2) / 2)) + 1);
        const Real a1 = (splitter * a) - ((splitter * a) - a);
        const Real b1 = (splitter * b) - ((splitter * b) - b);
        return {a * b, (((a1 * b1) - (a * b)) + (a1 * (b - b1)) + ((a - a1) * b1)) + ((a - a1) * (b - b1))};
    }

    static constexpr double factorial(int n) noexcept {
        double product = 1;
        for (; n > 1; --n) {
            product *= n;
        }
        return product;
    }
    /// 1 / d(First) + x / d(First + Step) + ... up to d(Last), where d(n) is n! or n.
    template <bool HasFactorials, int First, int Step, int Last>
    SHOAL_DETAIL_INLINE static Real series(Real x) noexcept {
        constexpr auto coefficient = Real(1 / (HasFactorials ? factorial(First) : First));
        if constexpr (First == Last) {
            return coefficient;
        } else {
            return coefficient + (x * series<HasFactorials, First + Step, Step, Last>(x));
        }
    }

    /// e^x is 2^`power` times (1 + `rest`).
    struct Exponential {
        Real power;
        Sum rest;
    };
    SHOAL_DETAIL_INLINE static Exponential exponential(Sum x) noexcept {
        constexpr Real beyond_range = is_double ? 750 : 105;
        const bool is_beyond = std::abs(x.high) > beyond_range;
        const Real high = pick(is_beyond, std::copysign(beyond_range, x.high), x.high);
        const Real power = nearest_whole(high * std::numbers::log2e_v<Real>);
        const Sum r = exact_sum(high - (power * ln2_high), pick(is_beyond, 0, x.low) - (power * ln2_low));
        return {power, {r.high, r.low + (r.high * r.high * series<true, 2, 1, is_double ? 13 : 7>(r.high))}};
    }
    SHOAL_DETAIL_INLINE static Real value_of(const Exponential& e) noexcept {
        const Sum first = exact_sum(1, e.rest.high);
        const Real half = nearest_whole(e.power / 2); // One factor could not reach the subnormal numbers.
        return (first.high + (first.low + e.rest.low)) * two_to(half) * two_to(e.power - half);
    }
    SHOAL_DETAIL_INLINE static Real exp(Real x) noexcept { return value_of(exponential({x, 0})); }
    SHOAL_DETAIL_INLINE static Real expm1(Real x) noexcept {
        const Exponential e = exponential({x, 0});
        const Real scale = two_to(e.power);
        const Real near = ((scale - 1) + (scale * e.rest.high)) + (scale * e.rest.low);
        return std::copysign(pick(std::abs(x) < 40, near, value_of(e) - 1), x);
    }
    SHOAL_DETAIL_INLINE static Real tanh(Real x) noexcept {
        const Real less_one = expm1(-2 * std::abs(x));
        return std::copysign(less_one / (less_one + 2), x);
    }

    /// x is 2^`power` times (1 + `rest`), and that factor lies between √½ and √2.
    struct Scaled {
        Real power;
        Real rest;
    };
    SHOAL_DETAIL_INLINE static Scaled scaled(Real x) noexcept {
        constexpr auto least = std::bit_cast<Bits>(std::numbers::sqrt2_v<Real> / 2);
        const bool is_subnormal = x < std::numeric_limits<Real>::min();
        const Bits shifted = bits(x * pick(is_subnormal, first_whole, 1)) + (bits(1) - least);
        const Real power = real((shifted >> fraction_bits) | bits(first_whole)) - (first_whole + bias);
        return {power - pick(is_subnormal, fraction_bits, 0),
                real((shifted & ((Bits{1} << fraction_bits) - 1)) + least) - 1};
    }
    SHOAL_DETAIL_INLINE static Real with_log_limits(Real x, Real ordinary) noexcept {
        return pick(x > 0, pick(x < infinity, ordinary, x), pick(x == 0, -infinity, nan));
    }
    // ln(1 + f) is 2 artanh(s), where s = f / (2 + f).
    SHOAL_DETAIL_INLINE static Real log(Real x) noexcept {
        const auto [power, f] = scaled(x);
        const Real s = f / (2 + f);
        const Real tail = 2 * s * s * series<false, 3, 2, is_double ? 21 : 9>(s * s);
        return with_log_limits(x, (power * ln2_high) + (f - ((s * (f - tail)) - (power * ln2_low))));
    }
    SHOAL_DETAIL_INLINE static Sum precise_log(Real x) noexcept {
        const auto [power, f] = scaled(x);
        const Sum divisor = exact_sum(2, f);
        const Real s = f / divisor.high;
        const Sum product = exact_product(s, divisor.high);
        const Real s_low = (((f - product.high) - product.low) - (s * divisor.low)) / divisor.high;
        const Sum first = exact_sum(power * ln2_high, 2 * s);
        const Sum second = exact_sum(first.high, 2 * s * (s * s) * series<false, 3, 2, 25>(s * s));
        const Sum all =
            exact_sum(second.high, first.low + second.low + (2 * s_low * (1 + (s * s))) + (power * ln2_low));
        return {with_log_limits(x, all.high), all.low};
    }
    SHOAL_DETAIL_INLINE static Real log1p(Real x) noexcept {
        const Real sum = 1 + x;
        const Real lost = pick(sum > 0, pick(sum < infinity, (x - (sum - 1)) / sum, 0), 0);
        return pick(x == 0, x, log(sum) + lost);
    }
    /// The factor is 1 / ln(base). The result is exact for the base's powers.
    SHOAL_DETAIL_INLINE static Real log_times(Real x, double factor_high, double factor_low) noexcept {
        if constexpr (is_double) {
            const Sum natural = precise_log(x);
            const Sum product = exact_product(natural.high, factor_high);
            return with_log_limits(x, product.high +
                                          (product.low + (natural.low * factor_high) + (natural.high * factor_low)));
        } else {
            return Real(Wide::log(x) * factor_high);
        }
    }
    SHOAL_DETAIL_INLINE static Real log2(Real x) noexcept {
        return log_times(x, std::numbers::log2e, 0x1.777D0FFDA0D24p-56);
    }
    SHOAL_DETAIL_INLINE static Real log10(Real x) noexcept {
        return log_times(x, std::numbers::log10e, 0x1.95355BAAAFAD3p-57);
    }

    /// How far a magnitude is from the nearest whole number.
    SHOAL_DETAIL_INLINE static Real past_whole(Real size) noexcept {
        return pick(size >= first_whole, 0, size - ((size + first_whole) - first_whole));
    }
    SHOAL_DETAIL_INLINE static Real pow(Real x, Real y) noexcept {
        Real size = 0;
        if constexpr (is_double) {
            const Sum natural = precise_log(std::abs(x));
            const Sum product = exact_product(y, natural.high);
            size = value_of(exponential({product.high, product.low + (y * natural.low)}));
        } else {
            size = Real(Wide::exp(y * Wide::log(std::abs(x))));
        }
        size = pick(std::abs(x) == 1, pick(std::abs(y) <= infinity, 1, y), size);
        const Real of_whole_power = pick(past_whole(std::abs(y) / 2) == 0, size, std::copysign(size, x));
        const Real of_other_power = pick(x < 0, pick(x > -infinity, nan, size), size);
        return pick(x == 1, 1, pick(y == 0, 1, pick(past_whole(std::abs(y)) == 0, of_whole_power, of_other_power)));
    }
    SHOAL_DETAIL_INLINE static Real cbrt(Real x) noexcept {
        const Real size = std::abs(x);
        const Real guess = exp(log(size) / 3);
        const Real better = guess - ((guess - (size / (guess * guess))) / 3);
        return pick(size > 0, pick(size < infinity, std::copysign(better, x), x), x);
    }
    SHOAL_DETAIL_INLINE static Real hypot(Real x, Real y, Real z) noexcept {
        if constexpr (is_double) {
            const Real rough = std::abs(x) + std::abs(y) + std::abs(z);
            const Real scale = pick(rough > 0x1p400, 0x1p-600, pick(rough < 0x1p-400, 0x1p600, 1));
            return std::sqrt((scale * x * (scale * x)) + (scale * y * (scale * y)) + (scale * z * (scale * z))) / scale;
        } else {
            return Real(std::sqrt((double{x} * x) + (double{y} * y) + (double{z} * z)));
        }
    }

    /// An angle is so many quarter turns, from -2 to 2, and a rest that has this sine and cosine.
    struct Angle {
        Real quarters;
        Real sine;
        Real cosine;
    };
    SHOAL_DETAIL_INLINE static Angle angle(Real x) noexcept {
        // π/2 in parts whose products with 28 bits are exact (Cody and Waite, 1980).
        constexpr double first = 0x1.921FB5p0;
        constexpr double second = 0x4442D1p-48;
        constexpr double third = 0x846989p-72;
        const double all = Wide::nearest_whole(x * (2 / std::numbers::pi));
        Real r = 0;
        if constexpr (is_double) {
            const double many = nearest_whole(all * 0x1p-20) * 0x1p20;
            const double few = all - many;
            const Sum a = exact_sum(((x - (many * first)) - (few * first)) - (many * second), -few * second);
            const Sum b = exact_sum(a.high, -many * third);
            const Sum c = exact_sum(b.high, -few * third);
            r = c.high + ((a.low + b.low + c.low) - (all * 0x8CC51701B839Ap-124));
        } else {
            r = Real((x - (all * first)) - (all * (second + third)));
        }
        r = pick(std::abs(x) <= Real(is_double ? 1e12 : 1e8), r, nan);
        const Real z = r * r;
        return {Real(all - (4 * Wide::nearest_whole(all / 4))),
                pick(x == 0, x, r - (r * z * series<true, 3, 2, is_double ? 17 : 9>(-z))),
                1 - (z * series<true, 2, 2, is_double ? 16 : 10>(-z))};
    }
    SHOAL_DETAIL_INLINE static Real sin(Real x) noexcept {
        const auto [quarters, sine, cosine] = angle(x);
        return pick(std::abs(quarters) == 1, quarters * cosine, pick(quarters == 0, sine, -sine));
    }
    SHOAL_DETAIL_INLINE static Real cos(Real x) noexcept {
        const auto [quarters, sine, cosine] = angle(x);
        return pick(std::abs(quarters) == 1, -quarters * sine, pick(quarters == 0, cosine, -cosine));
    }
    SHOAL_DETAIL_INLINE static Real tan(Real x) noexcept { return sin(x) / cos(x); }

    SHOAL_DETAIL_INLINE static Real atan2(Real y, Real x) noexcept {
        const bool is_steep = std::abs(y) > std::abs(x);
        const Real larger = pick(is_steep, std::abs(y), std::abs(x));
        const Real smaller = pick(is_steep, std::abs(x), std::abs(y));
        const Real ratio = pick(smaller == larger, pick(larger == 0, 0, 1), smaller / larger);
        // The angle is so many eighths of a turn, and the arctangent of a number below tan(π/8).
        const bool is_diagonal = ratio > std::numbers::sqrt2_v<Real> - 1;
        const Real t = pick(is_diagonal, (ratio - 1) / (ratio + 1), ratio);
        const Real rest = t - (t * (t * t) * series<false, 3, 2, is_double ? 41 : 17>(-t * t));
        const Real side = std::copysign(Real{1}, x);
        const Real eighths = 2 - (side * pick(is_diagonal, 1, pick(is_steep, 0, 2)));
        constexpr Real eighth_high = is_double ? Real(0x1.921FB54442D18p-1) : Real(0x1.921FBp-1);
        constexpr Real eighth_low = is_double ? Real(0x1.1A62633145C07p-55) : Real(0x1.5110B4611A626p-23);
        return std::copysign((eighths * eighth_high) + ((pick(is_steep, -side, side) * rest) + (eighths * eighth_low)),
                             y);
    }
    SHOAL_DETAIL_INLINE static Real atan(Real x) noexcept { return atan2(x, 1); }
    SHOAL_DETAIL_INLINE static Real asin(Real x) noexcept { return atan2(x, std::sqrt((1 - x) * (1 + x))); }
    SHOAL_DETAIL_INLINE static Real acos(Real x) noexcept { return atan2(std::sqrt((1 - x) * (1 + x)), x); }

    SHOAL_DETAIL_INLINE static Real min(Real a, Real b) noexcept { return pick(b < a, b, a); }
    SHOAL_DETAIL_INLINE static Real max(Real a, Real b) noexcept { return pick(a < b, b, a); }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
