#include "support/catch.hpp"

#include <shoal/kernel.hpp>

namespace {

using namespace shoal;

template <class Real>
using MathFunction = Real (*)(Real, Real);

template <class Real>
struct MathCase {
    const char* name;
    MathFunction<Real> scalar;
    MathFunction<Batch<Real>> lanes;
    MathFunction<long double> exact;
    double low;
    double high;
};

#define MATH_CASE(name, arguments, low, high) \
    MathCase<Real> { \
        #name, []([[maybe_unused]] Real x, [[maybe_unused]] Real y) { return math::name arguments; }, \
            []([[maybe_unused]] Batch<Real> x, [[maybe_unused]] Batch<Real> y) { return math::name arguments; }, \
            []([[maybe_unused]] long double x, [[maybe_unused]] long double y) -> long double { \
                return std::name arguments; \
            }, \
            low, high \
    }

template <class Real>
std::vector<MathCase<Real>> math_cases() {
    return {MATH_CASE(sin, (x), -1e3, 1e3),  MATH_CASE(cos, (x), -1e7, 1e7),  MATH_CASE(tan, (x), -9, 9),
            MATH_CASE(asin, (x), -1, 1),     MATH_CASE(acos, (x), -1, 1),     MATH_CASE(atan, (x), -9, 9),
            MATH_CASE(atan2, (x, y), -9, 9), MATH_CASE(tanh, (x), -5, 5),     MATH_CASE(exp, (x), -800, 800),
            MATH_CASE(expm1, (x), -3, 45),   MATH_CASE(log, (x), 0, 4),       MATH_CASE(log1p, (x), -1, 4),
            MATH_CASE(log2, (x), 0, 4),      MATH_CASE(log10, (x), 0, 4),     MATH_CASE(cbrt, (x), -9, 9),
            MATH_CASE(pow, (x, y), 0, 9),    MATH_CASE(hypot, (x, y), -9, 9), MATH_CASE(min, (x, y), -9, 9),
            MATH_CASE(max, (x, y), -9, 9)};
}

/// In units of the last place. Zeros, infinities and NaN must be right outright.
template <class Real>
double error_of(Real found, long double exact) {
    const auto rounded = static_cast<Real>(exact);
    if (!std::isfinite(rounded) || !std::isfinite(found) || exact == 0) {
        const bool is_right =
            std::isnan(rounded) ? std::isnan(found) : found == rounded && std::signbit(found) == std::signbit(rounded);
        return is_right ? 0 : HUGE_VAL;
    }
    return static_cast<double>(std::abs(found - exact) /
                               (std::nextafter(std::abs(rounded), Real(INFINITY)) - std::abs(rounded)));
}

} // namespace

TEMPLATE_TEST_CASE("the elementary functions are accurate, and have the same bits everywhere and in lanes", "", float,
                   double) {
    Random random(1, "math");
    std::uint64_t checksum = 0;
    for (const MathCase<TestType>& function : math_cases<TestType>()) {
        CAPTURE(function.name);
        double worst = 0;
        std::size_t unequal_lanes = 0;
        for (int trial = 0; trial < 4000; ++trial) {
            const double drawn = random.uniform(function.low, function.high);
            const auto x = static_cast<TestType>(trial % 3 == 0 ? std::ldexp(drawn, -random.below(140)) : drawn);
            const auto y = static_cast<TestType>(random.uniform(-8.0, 8.0));
            const TestType found = function.scalar(x, y);
            worst = std::max(worst, error_of(found, function.exact(x, y)));
            unequal_lanes +=
                xsimd::all(function.lanes(Batch<TestType>(x), Batch<TestType>(y)) == Batch<TestType>(found)) ? 0 : 1;
            checksum = detail::mix_key(checksum, std::bit_cast<std::uint64_t>(double{found}));
        }
        CHECK(worst < 4);
        CHECK(unequal_lanes == 0);
    }
    CHECK(checksum == (sizeof(TestType) == 4 ? 15085915561356276057U : 5865369881364925587U));
}

TEMPLATE_TEST_CASE("lanes divide, take roots and round exactly as scalars do", "", float, double) {
    using Reals = Batch<TestType>;
    Random random(1, "exact");
    for (int trial = 0; trial < 2000; ++trial) {
        const auto x = static_cast<TestType>(std::ldexp(random.uniform(0.0, 1.0), random.below(70) - 20));
        const auto y = static_cast<TestType>(random.below(41) - 20) + TestType{0.5};
        CAPTURE(x, y);
        REQUIRE(xsimd::all(Reals(x) / Reals(y) == Reals(x / y)));
        REQUIRE(xsimd::all(xsimd::sqrt(Reals(x)) == Reals(std::sqrt(x))));
        for (const TestType value : {x, -x, y}) {
            REQUIRE(xsimd::all(xsimd::floor(Reals(value)) == Reals(std::floor(value))));
            REQUIRE(xsimd::all(xsimd::round(Reals(value)) == Reals(std::round(value))));
            REQUIRE(xsimd::all(xsimd::nearbyint(Reals(value)) == Reals(std::nearbyint(value))));
        }
    }
}

TEMPLATE_TEST_CASE("the elementary functions follow the C library at the limits", "", float, double) {
    using Limits = std::numeric_limits<TestType>;
    std::vector<TestType> limits{0, Limits::denorm_min(), 0.5, 1, 2, 3, Limits::max(), Limits::infinity()};
    for (std::size_t i = limits.size(); i-- > 0;) {
        limits.push_back(-limits[i]);
    }
    limits.push_back(Limits::quiet_NaN());
    for (const MathCase<TestType>& function : math_cases<TestType>()) {
        const std::string name = function.name;
        for (const TestType x : limits) {
            for (const TestType y : limits) {
                CAPTURE(name, x, y);
                const bool is_too_large =
                    (name == "sin" || name == "cos" || name == "tan") && std::abs(x) == Limits::max();
                const bool is_nan =
                    is_too_large || (name == "hypot" && std::isnan(x + y) && (std::isnan(x) || std::isnan(y)));
                CHECK(error_of(function.scalar(x, y), is_nan ? NAN : function.exact(x, y)) < 4);
            }
        }
    }
    CHECK(math::pow(TestType{3}, 4) == 81);
    CHECK(math::log10(TestType{1000}) == 3);
    CHECK(math::cbrt(TestType{-27}) == -3);
}
