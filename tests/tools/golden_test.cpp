// Every build, on every processor, must end on the hashes in golden_hashes.txt.

#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <shoal/kernel/simd.hpp>

TEST_CASE("each scenario has its golden hash on each instruction set, and after a resume on another", "[long]") {
    using shoal::Simd;
    std::vector<std::string> sets;
    for (const Simd simd : {Simd::neon, Simd::sse2, Simd::avx2, Simd::avx512}) {
        if (can_run(simd)) {
            sets.emplace_back(to_string(simd));
        }
    }
    const test::Scratch scratch;
    std::ifstream lines(SHOAL_TESTS_DIR "/tools/golden_hashes.txt");
    std::size_t count = 0;
    for (std::string name, entities, half, hash; lines >> name >> entities >> half >> hash; ++count) {
        for (std::size_t nth = 0; nth < sets.size(); ++nth) {
            CAPTURE(name, sets[nth]);
            test::run_for_json({"run", name, "--entities", entities, "--steps", half, "--simd", sets[nth], "--save",
                                scratch / "half"});
            const test::CommandResult rest =
                test::run_command({"run", name, "--resume", scratch / "half", "--steps", half, "--simd",
                                   sets[(nth + 1) % sets.size()], "--json"});
            CHECK(rest.errors.empty());
            CHECK(nlohmann::json::parse(rest.out).at("hash").get<std::string>() == hash);
        }
    }
    CHECK(count == 12);
}
