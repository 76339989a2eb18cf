#include "command/run_flags.hpp"

#include "readers/text.hpp"
#include "versions/imports.hpp"

#include <fmt/format.h>

namespace shoal::command {
namespace {

void add_partitioner(CLI::App& app, Partitioner& target) {
    const auto store = [&target](const std::string& text) {
        const auto* const name = std::ranges::find(partitioner_names, text);
        if (name == partitioner_names.end()) {
            throw CLI::ValidationError("--partitioner", excerpt(text) + " is not auto, simple, static or affinity");
        }
        target = static_cast<Partitioner>(name - partitioner_names.begin());
    };
    app.add_option_function<std::string>("--partitioner", store, "auto (the default), simple, static or affinity")
        ->type_name("NAME");
}

void add_simd(CLI::App& app, std::optional<Simd>& target) {
    const auto store = [&target](const std::string& text) {
        try {
            target = simd_named(text);
        } catch (const Error& error) {
            throw CLI::ValidationError("--simd", error.what());
        }
    };
    app.add_option_function<std::string>("--simd", store,
                                         "sse2, avx2, avx512 or neon; default the best, or the resumed run's")
        ->type_name("NAME");
}

void add_start_flags(CLI::App& command, StartOptions& options) {
    std::string list = "Scenarios:";
    for (const scenarios::Scenario& scenario : versions::all_scenarios.on(compiled_simd)()) {
        list += fmt::format("\n  {:<11}{} ({} entities)", scenario.name, scenario.summary, scenario.default_entities);
    }
    command.footer(list);

    command.add_option("SCENARIO", options.scenario, "One of those below")->required()->type_name("");
    CLI::Option* resume = add_path(command, "--resume", options.resume, "Start from this snapshot");
    CLI::Option* entities =
        add_count(command, "--entities", into(options.entities), 1, 4'000'000'000, "How many to start with")
            ->excludes(resume);
    add_count(command, "--seed", into(options.seed), 0, UINT64_MAX, "Default 1")->excludes(resume);
    add_path(command, "--input", options.input, "particles: start from this XYZ file")
        ->excludes(entities)
        ->excludes(resume);
    add_positive(command, "--cutoff", options.cutoff, "particles: the potential's range; default 2.5")
        ->type_name("R")
        ->excludes(resume);
    add_positive(command, "--dt", options.dt, "particles: the time step; default 0.005")
        ->type_name("T")
        ->excludes(resume);
    add_simd(command, options.simd);
    command.add_flag_callback(
        "--no-fusion", [&options] { options.settings.fusion = false; }, "Give each system a pass of its own");
}

} // namespace

void add_run_command(CLI::App& app, RunOptions& options) {
    CLI::App& run = *app.add_subcommand("run", "Run a scenario and print a summary");
    add_start_flags(run, options.start);
    Settings& settings = options.start.settings;
    add_count(run, "--steps", into(options.steps), 0, UINT64_MAX, "Default 100");
    add_count(run, "--threads", into(settings.threads), 1, most_threads, "Default one per core");
    add_count(run, "--grain", into(settings.grain), 1, UINT32_MAX,
              "Blocks of 256 rows that are not split further; default 1");
    add_partitioner(run, settings.partitioner);
    run.add_flag("--json", options.as_json, "Print one JSON object");

    CLI::Option* save = add_path(run, "--save", options.save, "Save a snapshot at the end, or on Ctrl-C");
    add_count(run, "--save-every", into(options.save_every), 1, UINT64_MAX, "Save after every N-th step too")
        ->needs(save);
    run.add_flag("--profile", options.profiles, "Print the time of each system");
    run.add_flag("--explain", options.explains, "Print the fused groups, and why others are not fused");
    add_path(run, "--dot", options.dot, "Write the task graph for Graphviz");
    add_path(run, "--trace", options.trace, "Write a trace for Perfetto");
    add_path(run, "--picture", options.picture, "Draw the last state as PNG");
    add_path(run, "--stats", options.stats, "Write each step's statistics as CSV");
    CLI::Option* trajectory = add_path(run, "--trajectory", options.trajectory, "Write positions as extended XYZ");
    add_count(run, "--trajectory-every", into(options.trajectory_every), 1, UINT64_MAX,
              "Steps between its frames; default 10, or the resumed run's")
        ->needs(trajectory);
}

void add_tune_command(CLI::App& app, TuneOptions& options) {
    CLI::App& tune = *app.add_subcommand("tune", "Find the fastest threads, grain and partitioner for a scenario");
    add_start_flags(tune, options.start);
    add_count(tune, "--steps", into(options.steps), 1, UINT64_MAX, "Timed for each choice; default 10");
    tune.add_flag("--json", options.as_json, "Print one JSON object");
}

} // namespace shoal::command
