#include "support/catch.hpp"

#include <shoal/kernel/simd.hpp>

#include <algorithm>
#include <fstream>

using namespace shoal;

TEST_CASE("instruction sets go by their names, and only one family runs here") {
    for (const Simd simd : {Simd::neon, Simd::sse2, Simd::avx2, Simd::avx512}) {
        CHECK(simd_named(to_string(simd)) == simd);
    }
    CHECK_REFUSED(simd_named("avx"), "\"avx\"", "avx2");
    CHECK(can_run(compiled_simd));
    CHECK(can_run(best_simd()));
    CHECK(can_run(Simd::sse2) != can_run(Simd::neon));
}

#ifdef __x86_64__
TEST_CASE("an instruction set runs if Linux lists every feature of its level") {
    std::ifstream processor("/proc/cpuinfo");
    std::string flags;
    while (std::getline(processor, flags) && !flags.starts_with("flags")) {
    }
    const auto has_all = [listed = flags + ' '](std::initializer_list<std::string> names) {
        return std::ranges::all_of(
            names, [&](const std::string& name) { return listed.find(' ' + name + ' ') != std::string::npos; });
    };
    const bool has_v3 = has_all({"cx16", "lahf_lm", "popcnt", "pni", "ssse3", "sse4_1", "sse4_2", "avx", "avx2", "bmi1",
                                 "bmi2", "f16c", "fma", "abm", "movbe", "xsave"});
    CHECK(can_run(Simd::avx2) == has_v3);
    CHECK(can_run(Simd::avx512) == (has_v3 && has_all({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"})));
}
#endif
