// Inputs kept from fuzzing or made to be awkward, and a short blind search. Under the sanitizers this catches far more.

#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <filesystem>
#include <random>

using namespace test;

TEST_CASE("the kept inputs are read or refused") {
    std::size_t inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(SHOAL_TESTS_DIR "/fuzz/found")) {
        const std::string name = file.path().filename();
        CAPTURE(name);
        CHECK_NOTHROW(fuzz::feed(name.substr(0, name.find('-')), read_file(file.path())));
        ++inputs;
    }
    CHECK(inputs > 0);
}

TEST_CASE("sound inputs with a few bytes changed are read or refused") {
    const std::string target = GENERATE("snapshot", "delta", "xyz", "csv", "table", "edges", "file", "query");
    std::mt19937 random(1); // NOLINT(cert-msc51-cpp)
    std::array<std::size_t, 2> verdicts{};
    for (const std::string& seed : fuzz::seeds(target)) {
        CAPTURE(target);
        REQUIRE(fuzz::feed(target, seed));
        for (int trial = 0; trial < 300; ++trial) {
            CAPTURE(trial);
            std::string input = seed;
            for (auto changes = 1 + (random() % 2); changes > 0; --changes) {
                char& byte = input[random() % input.size()];
                byte =
                    random() % 2 == 0 ? seed[random() % seed.size()] : static_cast<char>(byte ^ (1 << (random() % 8)));
            }
            ++verdicts[fuzz::feed(target, input) ? 1 : 0];
        }
    }
    CHECK(std::ranges::min(verdicts) > 10);
}
