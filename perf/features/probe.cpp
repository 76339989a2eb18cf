#include "features/probe.hpp"

#include "timing/shell.hpp"
#include "timing/simulation.hpp"
#include "timing/timer.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include <unistd.h>

namespace shoal::bench::features {
namespace {

class ProbedWorld {
public:
    ProbedWorld(const scenarios::Scenario& scenario, std::size_t entities) : simulation_(scenario, entities) {
        simulation_.step(2); // The first steps sort the rows and build the indices.
    }

    [[nodiscard]] double seconds_of_step() {
        return seconds_taken_by([this] { simulation_.step(); });
    }

private:
    Simulation simulation_;
};

} // namespace

double resident_bytes() {
    double mapped = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

Cost run_probe(const std::string& name, std::size_t entities, std::size_t beside) {
    const std::string program = shell_word(std::filesystem::read_symlink("/proc/self/exe"));
    Cost cost;
    // The child must not inherit the huge pages that this program turned on for the peers.
    std::istringstream(output_of(
        fmt::format("GLIBC_TUNABLES= {} --probe {} --entities {} --beside {}", program, name, entities, beside))) >>
        cost.seconds_per_step >> cost.bytes >> cost.seconds_beside;
    return cost;
}

Cost probe(const std::string& name, std::size_t entities, std::size_t beside) {
    if (name.starts_with("spawn")) {
        return probe_spawning(name == "spawn-many");
    }
    const scenarios::Scenario& scenario = scenarios::named(name);
    const double before = resident_bytes();
    std::optional<ProbedWorld> other;
    if (beside != 0) {
        other.emplace(scenario, beside); // It comes first, or it would fit into memory that the larger has freed.
    }
    ProbedWorld probed(scenario, entities);
    // Both sizes of `growth` must see the same steps, so only small worlds get more.
    const std::size_t steps = std::max<std::size_t>(8, 1'000'000 / entities);
    Cost cost;
    for (std::size_t step = 0; step < steps; ++step) {
        cost.seconds_per_step += probed.seconds_of_step() / static_cast<double>(steps);
        cost.seconds_beside += other ? other->seconds_of_step() / static_cast<double>(steps) : 0;
    }
    cost.bytes = resident_bytes() - before;
    return cost;
}

} // namespace shoal::bench::features
