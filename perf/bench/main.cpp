#include "bench/report.hpp"

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <iostream>

namespace {

int run(int argc, char** argv) {
    using namespace shoal::bench;
    std::vector<Target> targets;
    for (const auto family : {frame_targets, scheduler_targets, tick_targets, resource_targets, lookup_targets,
                              upkeep_targets, hierarchy_targets, join_targets}) {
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

    const bool wants_help = std::any_of(argv, argv + argc, [](std::string_view flag) { return flag == "--help"; });
    if (!wants_help) {
        benchmark::Initialize(&argc, argv); // It takes its own flags out, and would answer --help itself.
    }
    CLI11_PARSE(app, argc, argv);

    std::erase_if(targets,
                  [&](const Target& target) { return !only.empty() && std::ranges::count(only, target.name) == 0; });
    for (const Target& target : targets) {
        if (target.make == nullptr) {
            std::cerr << target.name
                      << " is left out, since its peer was not installed when this was built, or its data is not in "
                         "SHOAL_DATA_DIR\n";
        }
    }
    std::erase_if(targets, [](const Target& target) { return target.make == nullptr; });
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
