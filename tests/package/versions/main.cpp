#include "model.hpp"

namespace {

const Announcement own("the program's global");

} // namespace

int main() {
    gain = 7;
    unit() = "metres";
    calls = 10;
    std::puts("main");
    report_from(shoal::best_simd());
    std::printf("%d calls\n", calls);
}
