// It is compiled with a flag that changes how arithmetic rounds.

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <iostream>

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test, as it should.
int main() {
#if defined(__FMA__) || defined(__aarch64__)
    shoal::World world;
    shoal::Schedule schedule;
    schedule.add("idle", [] {});
    schedule.run(world);
#else
    std::cout << "Skipped, since this processor can't fuse them.\n";
#endif
}
