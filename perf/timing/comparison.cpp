#include "timing/comparison.hpp"

#include <benchmark/benchmark.h>

#include <stdexcept>

namespace shoal::bench {

void require_agreement(bool results_agree, const std::string& sides) {
    if (!results_agree) {
        throw std::runtime_error(sides + " gave different results, so their times mean nothing");
    }
}

void require_same(ExpectedChecksum& expected, std::uint64_t checksum, const std::string& sides) {
    require_agreement(checksum == expected.value_or(checksum), sides);
    expected = checksum;
}

void check_side(const std::string& name, ExpectedChecksum& expected, std::uint64_t checksum) {
    require_agreement(checksum != 0, name + " and what was expected of it");
    require_same(expected, checksum, name + " and the other sides");
}

Side checked_side(const std::string& name, ExpectedChecksum& expected, const std::function<std::uint64_t()>& work) {
    check_side(name, expected, work());
    return {name, [work] { benchmark::DoNotOptimize(work()); }};
}

Comparison one_thread_over_two(const std::function<Side(const std::string&, std::size_t)>& side_on_threads,
                               double units, const std::string& unit) {
    const auto on_core = [&](const std::string& name, std::size_t core) {
        Side side = side_on_threads(name, 1);
        side.core = core;
        return side;
    };
    return {.numerator = {on_core("1-thread", 0), on_core("other-core", 1)},
            .denominator = {side_on_threads("2-threads", 2)},
            .units = units,
            .unit = unit,
            .averages_numerator = true};
}

} // namespace shoal::bench
