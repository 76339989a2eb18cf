#include "command/scenario_commands.hpp"

#include "command/xyz_input.hpp"
#include "formats/text/text.hpp"
#include "harness/simulation.hpp"
#include "versions/imports.hpp"

namespace shoal::harness::command {

ScenarioCommands::ScenarioCommands(CLI::App& app) {
    CLI::App& run = *app.add_subcommand("run", "Run a scenario and print a summary");
    add_run_flags(run, run_options_);
    add_choice(run);
    CLI::App& tune = *app.add_subcommand("tune", "Find the fastest threads, grain and partitioner for a scenario");
    add_tune_flags(tune, tune_options_);
    add_choice(tune);
}

void ScenarioCommands::add_choice(CLI::App& command) {
    command.add_option("SCENARIO", scenario_, "One of those below")->required()->type_name("");
    add_positive(command, "--cutoff", cutoff_, "particles: short for --set cutoff=R")
        ->type_name("R")
        ->excludes("--resume");
    add_positive(command, "--dt", dt_, "particles: short for --set dt=T")->type_name("T")->excludes("--resume");
    command.footer([this] {
        std::string list = "Scenarios:";
        std::string defaults;
        for (const Model& scenario : versions::all_scenarios.on(compiled_simd)()) {
            list += fmt::format("\n  {:<17}{} ({} entities)", scenario.name, scenario.summary, scenario.entities);
            defaults = scenario.name == scenario_ ? "\n\n" + describe_defaults(scenario) : defaults;
        }
        return list + defaults;
    });
}

Model ScenarioCommands::chosen(StartOptions& options) const {
    options.simd = options.simd.value_or(best_simd());
    Model model = versions::scenario_named.on(*options.simd)(scenario_);
    if (scenario_.starts_with("particles")) {
        add_xyz_input(model, *options.simd);
    } else if (cutoff_ || dt_) {
        throw Error("--cutoff and --dt are for particles, not for " + model.name);
    }
    for (const auto& [name, value] : {std::pair("cutoff", cutoff_), std::pair("dt", dt_)}) {
        if (value) {
            options.set.push_back({name, fmt::format("{}", *value)});
        }
    }
    constexpr double fewest_bytes_per_entity = 72;
    refuse_beyond_memory(options.entities.value_or(0), fewest_bytes_per_entity);
    return model;
}

int ScenarioCommands::run(const Console& console) {
    const Model model = chosen(run_options_.start);
    check_parameters(model, run_options_.start, run_options_.sweeps);
    return run_model(model, run_options_, console);
}

void ScenarioCommands::tune(const Console& console) {
    const Model model = chosen(tune_options_.start);
    check_parameters(model, tune_options_.start);
    tune_model(model, tune_options_, console);
}

} // namespace shoal::harness::command
