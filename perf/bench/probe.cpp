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

Cost run_probe(const std::string& name, std::size_t entities) {
    const std::string program = shell_word(std::filesystem::read_symlink("/proc/self/exe"));
    Cost cost;
    // It must not inherit the huge pages that this program has taken for the peers.
    std::istringstream(
        output_of(fmt::format("GLIBC_TUNABLES= {} --probe {} --entities {}", program, name, entities))) >>
        cost.seconds_per_step >> cost.bytes;
    return cost;
}

Cost probe(const std::string& name, std::size_t entities) {
    if (name.starts_with("spawn")) {
        return probe_spawning(name == "spawn-many");
    }
    const scenarios::Scenario& scenario = scenarios::named(name);
    World world(1);
    Schedule schedule(Settings{.threads = 1});
    const double before = resident_bytes();
    scenario.populate(world, entities);
    scenario.add_systems(schedule);
    // These sort the rows, and make the indices.
    schedule.run(world);
    schedule.run(world);

    // Both sizes of `growth` must see the same steps, so only small worlds get more.
    const std::size_t steps = std::max<std::size_t>(8, 1'000'000 / entities);
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t step = 0; step < steps; ++step) {
        schedule.run(world);
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return {time.count() / static_cast<double>(steps), resident_bytes() - before};
}

} // namespace shoal::bench
