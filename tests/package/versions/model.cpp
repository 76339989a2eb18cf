#include "model.hpp"

#include <shoal/kernel/dispatch.hpp>

#include <array>
#include <utility>

namespace {

const Announcement ordinary("the version's ordinary global");
[[gnu::init_priority(2000)]] const Announcement later("the version's priority 2000");
[[gnu::init_priority(101)]] const Announcement earlier("the version's priority 101");

[[gnu::destructor]] void finish() { std::puts("the version's destructor function"); }

} // namespace

// Its size follows the instruction set, as a vector's does, so each version needs its own.
inline std::array<int, std::to_underlying(shoal::compiled_simd) + 1> lanes{std::to_underlying(shoal::compiled_simd)};

void print_report(shoal::Simd expected) {
    const bool is_expected = shoal::compiled_simd == expected && lanes[0]++ == std::to_underlying(expected);
    std::printf("%s version: %d %s, call %d\n", is_expected ? "the right" : "another", gain, unit().c_str(), ++calls);
}
SHOAL_SIMD_EXPORT(report, print_report);
