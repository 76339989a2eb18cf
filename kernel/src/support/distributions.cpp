// The standard library leaves its distributions' algorithms to each vendor, so a seed would not give the same draws.

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/math.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal::detail {
namespace {

/// Above this, the rounding of the logarithms in the rejection tests would show.
constexpr double most_events = 0x1p32;
/// Below this mean, counting up from 0 is faster than rejection, whose constants are fitted from here on.
constexpr double least_rejection_mean = 10;

void require_parameter(bool is_valid, const char* needs) {
    if (!is_valid) [[unlikely]] {
        throw Error(std::string("Random::") + needs);
    }
}

bool is_positive(double x) noexcept { return x > 0 && std::isfinite(x); }

/// In (0, 1], so that it has a logarithm.
double nonzero_uniform(Random& random) noexcept { return 1 - random.uniform<double>(); }

/// `std::lgamma` would race on a global.
double log_factorial(double n) noexcept {
    constexpr int least_for_series = 16;
    if (n < least_for_series) {
        double product = 1;
        for (int factor = 2; factor <= n; ++factor) {
            product *= factor;
        }
        return math::log(product);
    }
    constexpr double half_log_two_pi = 0.918938533204672742;
    const double squared = n * n;
    const double stirling = ((1.0 / 12) - (((1.0 / 360) - (1 / (1260 * squared))) / squared)) / n;
    return ((n + 0.5) * math::log(n)) - n + half_log_two_pi + stirling;
}

/// Inverts a distribution by counting up. `ratio(k)` is the probability of k + 1 over that of k.
std::int64_t count_up(Random& random, double probability_of_none, const std::invocable<double> auto& ratio) {
    auto left = random.uniform<double>();
    double count = 0;
    for (double probability = probability_of_none; left >= probability; ++count) {
        left -= probability;
        probability *= ratio(count);
        if (probability < 0x1p-80) { // Only rounding has left anything.
            break;
        }
    }
    return static_cast<std::int64_t>(count);
}

/// The constants of Hörmann's transformed rejection (1993), under the names that his papers give them.
struct Hat {
    double a, b, c, alpha, v_r;
};

/// `log_density` may leave out a factor that `alpha` makes up for.
std::int64_t reject_under(Random& random, const Hat& hat, double most, const std::invocable<double> auto& log_density) {
    while (true) {
        const double u = random.uniform<double>() - 0.5;
        const double v = nonzero_uniform(random);
        const double margin = 0.5 - std::abs(u);
        const double k = std::floor((((2 * hat.a / margin) + hat.b) * u) + hat.c);
        if (k >= 0 && k <= most &&
            ((margin >= 0.07 && v <= hat.v_r) ||
             math::log(v * hat.alpha / ((hat.a / (margin * margin)) + hat.b)) <= log_density(k))) {
            return static_cast<std::int64_t>(k);
        }
    }
}

/// `p` is at most a half.
std::int64_t rare_successes(Random& random, double n, double p) {
    const double odds = p / (1 - p);
    if (n * p < least_rejection_mean) {
        return count_up(random, math::exp(n * math::log1p(-p)), [=](double k) { return odds * (n - k) / (k + 1); });
    }
    const double deviation = std::sqrt(n * p * (1 - p));
    const double b = 1.15 + (2.53 * deviation);
    const Hat hat{-0.0873 + (0.0248 * b) + (0.01 * p), b, (n * p) + 0.5, (2.83 + (5.1 / b)) * deviation,
                  0.92 - (4.2 / b)};
    return reject_under(random, hat, n, [=, mode = std::floor((n + 1) * p)](double k) {
        return (log_factorial(mode) - log_factorial(k)) + (log_factorial(n - mode) - log_factorial(n - k)) +
               ((k - mode) * math::log(odds));
    });
}

/// Marsaglia and Tsang's method (2000), for a shape of at least 1.
double unit_gamma(Random& random, double shape) noexcept {
    const double d = shape - (1.0 / 3);
    const double c = 1 / std::sqrt(9 * d);
    while (true) {
        const auto x = random.normal<double>();
        const double root = 1 + (c * x);
        const double v = root * root * root;
        const double u = nonzero_uniform(random);
        if (root > 0 &&
            (u < 1 - (0.0331 * x * x * x * x) || math::log(u) < (x * x / 2) + (d * (1 - v + math::log(v))))) {
            return d * v;
        }
    }
}

} // namespace

double draw_exponential(Random& random, double rate) {
    require_parameter(is_positive(rate), "exponential needs a rate that is positive and finite");
    return std::abs(math::log(nonzero_uniform(random))) / rate;
}

double draw_gamma(Random& random, double shape, double scale) {
    require_parameter(is_positive(shape) && is_positive(scale),
                      "gamma needs a shape and a scale that are positive and finite");
    if (shape >= 1) {
        return scale * unit_gamma(random, shape);
    }
    const double larger = unit_gamma(random, shape + 1);
    return scale * larger * math::pow(nonzero_uniform(random), 1 / shape);
}

double draw_log_normal(Random& random, double mu, double sigma) {
    require_parameter(std::isfinite(mu) && (sigma == 0 || is_positive(sigma)),
                      "log_normal needs a finite mu, and a sigma that is finite and not negative");
    return math::exp(mu + (sigma * random.normal<double>()));
}

std::int64_t draw_poisson(Random& random, double mean) {
    require_parameter(mean >= 0 && mean <= most_events, "poisson needs a mean from 0 to 2^32");
    if (mean < least_rejection_mean) {
        return count_up(random, math::exp(-mean), [=](double k) { return mean / (k + 1); });
    }
    const double b = 0.931 + (2.53 * std::sqrt(mean));
    const Hat hat{-0.059 + (0.02483 * b), b, mean + 0.43, 1.1239 + (1.1328 / (b - 3.4)), 0.9277 - (3.6224 / (b - 2))};
    return reject_under(random, hat, 2 * most_events,
                        [=](double k) { return (k * math::log(mean)) - mean - log_factorial(k); });
}

std::int64_t draw_binomial(Random& random, std::int64_t trials, double probability) {
    const auto n = static_cast<double>(trials);
    require_parameter(n >= 0 && n <= most_events && probability >= 0 && probability <= 1,
                      "binomial needs from 0 to 2^32 trials, and a probability from 0 to 1");
    return probability <= 0.5 ? rare_successes(random, n, probability)
                              : trials - rare_successes(random, n, 1 - probability);
}

} // namespace shoal::detail
