#include "support/catch.hpp"

#include <shoal/kernel/simd.hpp>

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
