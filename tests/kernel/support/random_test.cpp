#include "support/catch.hpp"

#include <shoal/kernel/random.hpp>

#include <array>
#include <set>

using namespace shoal;

namespace {

constexpr std::uint64_t draws = 200'000;

/// Pearson's statistic for `bin(i)` being uniform on 64 bins. It passes 125 about once in 200,000 fair trials.
double chi_squared(const auto& bin) {
    std::array<double, 64> counts{};
    for (std::uint64_t i = 0; i < draws; ++i) {
        ++counts.at(static_cast<std::size_t>(bin(i)));
    }
    constexpr double expected = draws / 64.0;
    double sum = 0;
    for (const double count : counts) {
        sum += (count - expected) * (count - expected) / expected;
    }
    return sum;
}

} // namespace

TEST_CASE("the output function is SplitMix64's") {
    // Its first two outputs from a state of 0.
    CHECK(detail::scramble(detail::golden_gamma) == 0xE220'A839'7B1D'CDAFULL);
    CHECK(detail::scramble(2 * detail::golden_gamma) == 0x6E78'9E6A'A1B9'65F4ULL);
}

TEST_CASE("draws are uniform along a stream, and across neighbouring ids and seeds") {
    Random stream(1, "test");
    CHECK(chi_squared([&](std::uint64_t) { return stream.below(64); }) < 125);
    CHECK(chi_squared([&](std::uint64_t) { return stream.uniform() * 64; }) < 125);
    CHECK(chi_squared([&](std::uint64_t) { return stream.uniform(-32.0, 32.0) + 32; }) < 125);
    CHECK(chi_squared([&](std::uint64_t i) {
              return (stream.keyed(2 * i).below(8) * 8) + stream.keyed((2 * i) + 1).below(8);
          }) < 125);
    CHECK(chi_squared([](std::uint64_t i) { return Random(i, "test").bits() % 64; }) < 125);
    const auto normal_rank = [&](std::uint64_t) {
        return 32 * std::erfc(stream.normal<double>() / std::numbers::sqrt2);
    };
    CHECK(chi_squared(normal_rank) < 125);
}

TEST_CASE("a stream depends on its seed, name and id alone") {
    Random used(1, "a", 5);
    const std::uint64_t first = used.bits();
    CHECK(used.keyed(5).bits() == first);
    CHECK(std::set{first, used.bits(), Random(2, "a", 5).bits(), Random(1, "b", 5).bits(), Random(1, "a", 6).bits()}
              .size() == 5);
}

TEST_CASE("ranges hold at their ends") {
    Random stream(3, "ends");
    const float next_after_one = std::nextafter(1.0F, 2.0F);
    bool all_hold = true;
    for (int i = 0; i < 1000; ++i) {
        all_hold = all_hold && stream.uniform(1.0F, next_after_one) == 1 && stream.below(1) == 0 && stream.chance(1) &&
                   !stream.chance(0);
    }
    CHECK(all_hold);
    CHECK_REFUSED(stream.below(0), "at least 1");
    CHECK_REFUSED(stream.below(-5), "at least 1");
    CHECK_REFUSED(stream.below(5'000'000'000), "at most 2^32");
}
