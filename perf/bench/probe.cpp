#include "bench/probe.hpp"

#include "scenarios/scenario.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <unistd.h>

namespace shoal::bench {
namespace {

class ProbedWorld {
public:
    void start(const scenarios::Scenario& scenario, std::size_t entities) {
        scenario.populate(world_, entities);
        scenario.add_systems(schedule_);
        // These sort the rows, and make the indices.
        schedule_.run(world_);
        schedule_.run(world_);
    }

    /// In seconds.
    [[nodiscard]] double time_step() {
        const auto start = std::chrono::steady_clock::now();
        schedule_.run(world_);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

private:
    World world_{1};
    Schedule schedule_{Settings{.threads = 1}};
};

} // namespace

std::string shell_word(const std::string& text) {
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + '\'';
}

std::string output_of(const std::string& command) {
    std::FILE* pipe = popen(command.c_str(), "r"); // NOLINT(cert-env33-c): its words are quoted.
    std::string output;
    for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;) {
        output += static_cast<char>(letter);
    }
    if (pipe == nullptr || pclose(pipe) != 0) {
        throw Error("this command failed: " + command + '\n' + output);
    }
    return output;
}

double resident_bytes() {
    double mapped = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

Cost run_probe(const std::string& name, std::size_t entities, std::size_t beside) {
    const std::string program = shell_word(std::filesystem::read_symlink("/proc/self/exe"));
    Cost cost;
    // It must not inherit the huge pages that this program has taken for the peers.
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
    ProbedWorld probed;
    ProbedWorld other;
    const double before = resident_bytes();
    if (beside != 0) {
        other.start(scenario, beside); // First, or it would fit into what the larger has freed.
    }
    probed.start(scenario, entities);
    // Both sizes of `growth` must see the same steps, so only small worlds get more.
    const std::size_t steps = std::max<std::size_t>(8, 1'000'000 / entities);
    Cost cost;
    for (std::size_t step = 0; step < steps; ++step) {
        cost.seconds_per_step += probed.time_step() / static_cast<double>(steps);
        cost.seconds_beside += beside != 0 ? other.time_step() / static_cast<double>(steps) : 0;
    }
    cost.bytes = resident_bytes() - before;
    return cost;
}

} // namespace shoal::bench
