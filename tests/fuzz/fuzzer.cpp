// libFuzzer's way into the target that FUZZ_TARGET names. The first argument is the corpus, which gets the seeds.

#include "fuzz/targets.hpp"
#include "support/files.hpp"

#include <cstdlib>

namespace {

std::string_view fuzzed_target() {
    static const char* const name = std::getenv("FUZZ_TARGET"); // NOLINT(concurrency-mt-unsafe)
    return name != nullptr ? name : "snapshot";
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's own names and types.

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    int number = 0;
    for (const std::string& seed : test::fuzz::seeds(fuzzed_target())) {
        if (*count > 1) {
            test::write_file(std::string((*arguments)[1]) + "/seed-" + std::to_string(++number), seed);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    test::fuzz::feed(fuzzed_target(), {bytes, size});
    return 0;
}

// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
