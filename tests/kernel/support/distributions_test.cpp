#include "support/catch.hpp"

#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <map>
#include <random>

using namespace shoal;

namespace {

constexpr int sample_size = 100'000;

/// Kolmogorov's distance between some draws and a distribution function. A fair sample passes 2.5 / sqrt(n) about once
/// in 100,000 trials. `step` is 1 for whole numbers.
void check_follows(const std::function<double()>& draw, const std::function<double(double)>& at_most, double step = 0) {
    std::map<double, int> counts;
    for (int i = 0; i < sample_size; ++i) {
        ++counts[draw()];
    }
    double distance = 0;
    double seen = 0;
    for (const auto& [x, count] : counts) {
        distance = std::max(distance, std::abs((seen / sample_size) - at_most(x - step)));
        seen += count;
        distance = std::max(distance, std::abs((seen / sample_size) - at_most(x)));
    }
    CHECK(distance < 2.5 / std::sqrt(sample_size));
}

/// The distribution function of whole numbers from 0 to `most`, from the logarithm of each one's probability.
std::function<double(double)> summed(int most, const std::function<double(double)>& log_probability) {
    std::vector<double> sums{0};
    for (int k = 0; k <= most; ++k) {
        sums.push_back(sums.back() + std::exp(log_probability(k)));
    }
    return [sums](double k) { return sums.at(static_cast<std::size_t>(k + 1)); };
}

double log_gamma(double x) { return std::lgamma(x); } // NOLINT(concurrency-mt-unsafe)
double normal_at_most(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// The regularised incomplete gamma function, by its series.
double gamma_at_most(double shape, double x) {
    double sum = 0;
    double term = std::exp((shape * std::log(x)) - x - log_gamma(shape + 1));
    for (int n = 1; n < x || term > 1e-12; ++n) {
        sum += term;
        term *= x / (shape + n);
    }
    return sum;
}

} // namespace

TEST_CASE("continuous draws follow their distribution functions") {
    Random random(1, "continuous");
    check_follows([&] { return random.exponential(2.5); }, [](double x) { return 1 - std::exp(-2.5 * x); });
    check_follows([&] { return random.log_normal(1.0F, 0.5F); },
                  [](double x) { return normal_at_most((std::log(x) - 1) / 0.5); });
    for (const double shape : {0.2, 1.0, 2.5, 40.0}) {
        CAPTURE(shape);
        check_follows([&] { return random.gamma(shape, 3.0); }, [=](double x) { return gamma_at_most(shape, x / 3); });
    }
}

TEST_CASE("counts follow their probabilities, on both sides of the change of method") {
    Random random(2, "counts");
    for (const double mean : {0.3, 9.9, 10.0, 37.5, 20'000.0}) {
        CAPTURE(mean);
        check_follows([&] { return static_cast<double>(random.poisson(mean)); },
                      summed(22'000, [=](double k) { return (k * std::log(mean)) - mean - log_gamma(k + 1); }), 1);
    }
    for (const auto& [trials, chance] :
         {std::pair{1, 0.3}, {19, 0.5}, {20, 0.5}, {60, 0.8}, {5000, 0.001}, {5000, 0.31}}) {
        const int n = trials;
        const double p = chance;
        CAPTURE(n, p);
        const auto log_probability = [=](double k) {
            return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1) + (k * std::log(p)) +
                   ((n - k) * std::log(1 - p));
        };
        check_follows([&] { return random.binomial(n, p); }, summed(n, log_probability), 1);
    }
    check_follows([&] { return (static_cast<double>(random.poisson(0x1p32)) - 0x1p32) / 0x1p16; }, normal_at_most);
    CHECK(random.poisson(0) == 0);
    CHECK(random.binomial(7, 0) == 0);
    CHECK(random.binomial(7, 1) == 7);
}

TEST_CASE("choices, directions and shuffles are fair") {
    Random random(3, "choices");
    const std::vector weights{0, 1, 0, 3, 4, 0};
    check_follows([&] { return static_cast<double>(random.weighted(weights)); },
                  summed(5, [&](double k) { return std::log(weights.at(static_cast<std::size_t>(k)) / 8.0); }), 1);
    CHECK(random.weighted({0, 1e-300, 0}) == 1);

    const auto angle_at_most = [](double angle) { return 0.5 + (angle / (2 * std::numbers::pi)); };
    check_follows(
        [&] {
            const auto [x, y] = random.direction<2>();
            return std::atan2(y, x);
        },
        angle_at_most);
    for (const std::size_t axis : {0, 1, 2}) { // Archimedes: each coordinate of a point on a sphere is uniform.
        check_follows([&] { return random.direction<3, double>().at(axis); }, [](double x) { return (x + 1) / 2; });
    }
    const auto [x, y, z] = random.direction<3, double>();
    CHECK(std::hypot(x, y, z) == Approx(1).epsilon(1e-14));

    const auto rank_of_shuffle = [&] {
        std::array items{0, 1, 2, 3};
        random.shuffle(items);
        double rank = 0;
        while (std::ranges::prev_permutation(items).found) {
            ++rank;
        }
        return rank;
    };
    check_follows(rank_of_shuffle, [](double rank) { return (rank + 1) / 24; }, 1);
}

TEST_CASE("the standard library's distributions take a Random") {
    static_assert(std::uniform_random_bit_generator<Random>);
    Random random(4, "standard");
    check_follows([&] { return std::normal_distribution<double>()(random); }, normal_at_most);
}

TEST_CASE("a distribution refuses parameters that are out of range") {
    Random random(5, "refusals");
    const double nan = std::nan("");
    CHECK_REFUSED(random.exponential(0.0), "exponential", "positive");
    CHECK_REFUSED(random.gamma(nan, 1.0), "gamma", "positive");
    CHECK_REFUSED(random.log_normal(0.0, -1.0), "log_normal", "sigma");
    CHECK_REFUSED(random.poisson(-1), "poisson");
    CHECK_REFUSED(random.poisson(1e30), "poisson", "2^32");
    CHECK_REFUSED(random.binomial(-1, 0.5), "binomial");
    CHECK_REFUSED(random.binomial(3, nan), "binomial", "probability");
    CHECK_REFUSED(random.weighted({0, 0}), "weighted", "positive");
    CHECK_REFUSED(random.weighted({2, -1}), "negative");
    CHECK_REFUSED(random.weighted({1, nan}), "finite");
}
