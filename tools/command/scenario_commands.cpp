#include "command/scenario_commands.hpp"

#include "formats/points/particle_file.hpp"
#include "formats/text/text.hpp"
#include "harness/simulation.hpp"
#include "versions/imports.hpp"

#include <filesystem>

namespace shoal::harness::command {
namespace {

namespace particles = scenarios::particles;

/// An atom that is listed on both faces of the box misses itself by a rounding error, so equality is not the test.
void refuse_coincident_atoms(const particles::Configuration& start, const std::string& path) {
    constexpr double coincident = 1e-3;
    PointFile file;
    for (const auto& [p, velocity] : start.atoms) {
        file.points.push_back({p.x, p.y, p.z});
    }
    const PairLister refuse = [&](std::size_t first, std::span<const std::pair<std::size_t, double>> later) {
        if (!later.empty()) {
            throw Error(fmt::format("{}: atoms {} and {}, counting from 1, lie on top of each other, perhaps across "
                                    "the box's edge: remove one",
                                    path, first + 1, later.front().first + 1));
        }
    };
    static_cast<void>(versions::search_pairs(file, SpatialOptions{.box = start.box}, coincident, refuse));
}

/// Molecular dynamics starts from an XYZ file, unless the name says CSV.
void add_xyz_input(Model& model, Simd simd) {
    model.read_input = [simd, name = model.name](World& world, std::string_view text, const std::string& path,
                                                 const NoteSink& note) {
        if (lowercase(std::filesystem::path(path).filename().string()).find(".csv") != std::string::npos) {
            return false;
        }
        const ParticleFile file = parse_particles(text, path);
        refuse_coincident_atoms(file.configuration, path);
        for (const std::string& remark : file.notes) {
            note(fmt::format("{}: {}", path, remark));
        }
        (name == "particles" ? versions::populate_doubles : versions::populate_floats)
            .on(simd)(world, file.configuration);
        return true;
    };
}

} // namespace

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
