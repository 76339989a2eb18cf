#include "everyday/rows.hpp"
#include "features/probe.hpp"
#include "features/rows.hpp"
#include "grids/rows.hpp"
#include "pairs/rows.hpp"
#include "tiles/rows.hpp"
#include "timing/report.hpp"

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include <malloc.h>
#include <unistd.h>

namespace {

using namespace shoal::bench;

/// Shoal's allocator asks for huge pages and keeps freed memory. The peers' allocator must do the same, or they alone
/// would pay for page walks and page faults. glibc reads that setting only at start-up, so the program restarts itself.
void tune_malloc_for_peers([[maybe_unused]] char** argv) {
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

std::vector<Row> all_rows() {
    std::vector<Row> rows;
    for (const auto rows_of_file :
         {everyday::direct_calls_rows, everyday::archetypes_rows, everyday::commands_rows,  everyday::sparse_rows,
          everyday::frames_rows,       everyday::objects_rows,    pairs::sph_rows,          pairs::dem_rows,
          pairs::flock_rows,           pairs::melt_rows,          grids::model_rows,        tiles::rank_rows,
          features::frames_rows,       features::scheduling_rows, features::ticks_rows,     features::entities_rows,
          features::resources_rows,    features::space_rows,      features::hierarchy_rows, features::joins_rows,
          features::files_rows,        features::rollback_rows,   features::scaling_rows}) {
        std::ranges::copy(rows_of_file(), std::back_inserter(rows));
    }
    return rows;
}

void leave_out_unavailable(std::vector<Row>& rows) {
    for (const Row& row : rows) {
        if (!row.is_available()) {
            std::cerr << row.name
                      << " is left out, since its peer was not installed when this was built, or its data is not in "
                         "SHOAL_DATA_DIR\n";
        }
    }
    std::erase_if(rows, [](const Row& row) { return !row.is_available(); });
}

int run(int argc, char** argv) {
    const auto has_flag = [&](std::string_view name) {
        return std::any_of(argv, argv + argc, [name](std::string_view flag) { return flag.starts_with(name); });
    };
    if (!has_flag("--probe")) { // A probe has no peer, and counts the memory that a user's program would take.
        tune_malloc_for_peers(argv);
    }
    std::vector<Row> rows = all_rows();
    std::vector<std::string> names;
    std::ranges::transform(rows, std::back_inserter(names), &Row::name);

    CLI::App app(
        "Shoal's benchmarks. Without --report they run as plain Google Benchmarks, under its --benchmark_* flags.");
    bool wants_report = false;
    ReportOptions options;
    bool only_everyday = false;
    std::vector<std::string> only;
    CLI::Option* reporting =
        app.add_flag("--report", wants_report, "Print each row's limit beside its measured figure");
    app.add_flag("--json", options.as_json, "Print the ratios as one JSON object")->needs(reporting);
    app.add_option("--rounds", options.most_rounds, "Time each side at most this many times")
        ->check(CLI::PositiveNumber)
        ->capture_default_str()
        ->needs(reporting);
    CLI::Option* naming = app.add_option("--only", only, "Measure only these rows")->check(CLI::IsMember(names));
    app.add_flag("--everyday", only_everyday, "Measure only the rows that have a goal")->excludes(naming);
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
        const features::Cost cost = features::probe(probed, entities, beside);
        std::cout << cost.seconds_per_step << ' ' << cost.bytes;
        if (beside != 0) {
            std::cout << ' ' << cost.seconds_beside;
        }
        std::cout << '\n';
        return 0;
    }

    std::erase_if(rows, [&](const Row& row) {
        return only_everyday ? !row.limit.goal : !only.empty() && std::ranges::count(only, row.name) == 0;
    });
    leave_out_unavailable(rows);
    if (wants_report) {
        report(rows, options);
    } else {
        std::ranges::for_each(rows, register_sides);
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
