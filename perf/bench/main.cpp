#include "bench/probe.hpp"
#include "bench/report.hpp"

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include <malloc.h>
#include <unistd.h>

namespace {

/// Shoal's allocator asks for huge pages and keeps freed memory. So must the peers', or they alone would pay for page
/// walks and page faults. glibc reads its setting for huge pages only as a program starts.
void give_peers_like_memory([[maybe_unused]] char** argv) {
#ifdef __GLIBC__
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread as yet.
    const char* const set_by_user = std::getenv("GLIBC_TUNABLES");
    const std::string tunables = set_by_user != nullptr ? set_by_user : "";
    if (tunables.find("glibc.malloc.hugetlb") == std::string::npos) {
        setenv("GLIBC_TUNABLES", (tunables + (tunables.empty() ? "" : ":") + "glibc.malloc.hugetlb=1").c_str(), 1);
        execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv);
        throw std::system_error(errno, std::generic_category(), "could not start again with huge pages");
    }
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    // NOLINTEND(concurrency-mt-unsafe)
#endif
}

int run(int argc, char** argv) {
    using namespace shoal::bench;
    const auto has_flag = [&](std::string_view name) {
        return std::any_of(argv, argv + argc, [name](std::string_view flag) { return flag.starts_with(name); });
    };
    if (!has_flag("--probe")) { // A probe has no peer, and counts the memory that a user's program would take.
        give_peers_like_memory(argv);
    }
    std::vector<Target> targets;
    for (const auto family :
         {frame_targets, scheduler_targets, tick_targets, structure_targets, resource_targets, lookup_targets,
          upkeep_targets, melt_targets, hierarchy_targets, join_targets, scaling_targets}) {
        std::ranges::copy(family(), std::back_inserter(targets));
    }
    std::vector<std::string> names;
    std::ranges::transform(targets, std::back_inserter(names), &Target::name);

    CLI::App app(
        "Shoal's benchmarks. Without --report they run as plain Google Benchmarks, under its --benchmark_* flags.");
    bool wants_report = false;
    bool as_json = false;
    std::vector<std::string> only;
    CLI::Option* report = app.add_flag("--report", wants_report, "Print each speed target beside its measured ratio");
    app.add_flag("--json", as_json, "Print the ratios as one JSON object")->needs(report);
    app.add_option("--only", only, "Measure only this target")->check(CLI::IsMember(names));
    std::string probed;
    std::size_t entities = 1'000'000;
    CLI::Option* probing =
        app.add_option("--probe", probed, "Print a scenario's seconds per step on one thread, and its resident bytes");
    app.add_option("--entities", entities, "How many to probe")->check(CLI::PositiveNumber)->needs(probing);
    std::size_t beside = 0;
    app.add_option("--beside", beside, "Step a world of this size in turns, and print its seconds per step too")
        ->needs(probing);

    if (!has_flag("--help")) {
        benchmark::Initialize(&argc, argv); // It takes its own flags out, and would answer --help itself.
    }
    CLI11_PARSE(app, argc, argv);
    if (!probed.empty()) {
        const Cost cost = probe(probed, entities, beside);
        std::cout << cost.seconds_per_step << ' ' << cost.bytes;
        if (beside != 0) {
            std::cout << ' ' << cost.seconds_beside;
        }
        std::cout << '\n';
        return 0;
    }

    std::erase_if(targets,
                  [&](const Target& target) { return !only.empty() && std::ranges::count(only, target.name) == 0; });
    const auto is_left_out = [](const Target& target) { return target.make == nullptr && target.read == nullptr; };
    for (const Target& target : targets) {
        if (is_left_out(target)) {
            std::cerr << target.name
                      << " is left out, since its peer was not installed when this was built, or its data is not in "
                         "SHOAL_DATA_DIR\n";
        }
    }
    std::erase_if(targets, is_left_out);
    if (wants_report) {
        shoal::bench::report(targets, as_json);
    } else {
        std::ranges::for_each(targets, register_sides);
        benchmark::RunSpecifiedBenchmarks();
        benchmark::ClearRegisteredBenchmarks();
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "shoal-bench: " << error.what() << '\n';
        return 1;
    }
}
