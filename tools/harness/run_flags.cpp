#include "harness/run_flags.hpp"

#include "formats/text/csv.hpp"
#include "harness/parameters.hpp"

#include <numeric>

namespace shoal::harness {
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
    app.add_option_function<std::string>("--simd", store, "sse2, avx2, avx512 or neon; default the best")
        ->type_name("NAME");
}

Assignment assignment_in(const std::string& flag, const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
        throw CLI::ValidationError(flag, excerpt(text) + " is not a parameter's name, = and a value");
    }
    return {text.substr(0, equals), text.substr(equals + 1)};
}

CLI::Option* add_assignments(CLI::App& app, const std::string& flag, const std::string& help,
                             const std::function<void(Assignment)>& store) {
    const auto store_all = [=](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            store(assignment_in(flag, text));
        }
    };
    return app.add_option_function<std::vector<std::string>>(flag, store_all, help)->allow_extra_args(false);
}

CLI::Option* add_seeds(CLI::App& app, std::vector<std::uint64_t>& seeds) {
    const auto store = [&seeds](const std::string& text) {
        constexpr std::uint64_t most_seeds = 1'000'000;
        const std::size_t dots = text.find("..");
        const std::optional<std::uint64_t> first = parse_count(text.substr(0, dots));
        const std::optional<std::uint64_t> last =
            dots != std::string::npos ? parse_count(text.substr(dots + 2)) : std::nullopt;
        if (!first || !last || *last < *first || *last - *first >= most_seeds) {
            throw CLI::ValidationError("--seeds",
                                       excerpt(text) + " is not a range such as 1..20, of a million seeds at most");
        }
        seeds.resize(*last - *first + 1);
        std::iota(seeds.begin(), seeds.end(), *first);
    };
    return app.add_option_function<std::string>("--seeds", store, "Run once for each seed from A to B")
        ->type_name("A..B");
}

void add_ensemble_flags(CLI::App& app, RunOptions& options) {
    const auto add_sweep = [&options](const Assignment& sweep) {
        options.sweeps.push_back({sweep.name, split_row(sweep.value, ',')});
    };
    for (CLI::Option* flag :
         {add_seeds(app, options.seeds)->excludes("--seed"),
          add_assignments(app, "--sweep", "Run once for each value of a parameter; may be repeated", add_sweep)
              ->type_name("NAME=V1,V2")}) {
        // Each of these holds one run. They are checked here, since CLI11 would list them all in the help.
        flag->each([&app](const std::string& /*value*/) {
            for (const char* single : {"--save", "--profile", "--explain", "--dot", "--trace", "--picture", "--export",
                                       "--trajectory", "--serve"}) {
                if (app.count(single) != 0) {
                    throw CLI::ValidationError(
                        std::string(single) +
                        " is for one run, and an ensemble writes only --stats: repeat that run with --seed and --set");
                }
            }
        });
    }
}

void add_tile_flags(CLI::App& app, Start& start) {
    const auto store = [&start](const std::string& text) {
        std::array<std::uint32_t, 3>& counts = start.tiles.emplace();
        if (text == "auto") {
            return;
        }
        constexpr std::uint64_t most_tiles = 1U << 20U;
        const Row given = split_row(text, ',');
        std::uint64_t tiles = given.size() == 2 || given.size() == 3 ? 1 : 0;
        for (std::size_t axis = 0; axis < counts.size(); ++axis) {
            const std::uint64_t count = axis < given.size() ? parse_count(given[axis]).value_or(0) : 1;
            counts[axis] = static_cast<std::uint32_t>(std::min(count, most_tiles + 1));
            tiles *= counts[axis];
        }
        if (tiles == 0 || tiles > most_tiles) {
            throw CLI::ValidationError("--tiles", excerpt(text) +
                                                      " is not auto, or two or three counts such as 8,8 that "
                                                      "make 1048576 tiles at most");
        }
    };
    app.add_option_function<std::string>("--tiles", store, "Cut the world into tiles; under mpirun, default auto")
        ->type_name("NX,NY[,NZ]");
    app.add_flag_callback("--no-balance", [&start] { start.balances = false; }, "Keep each tile on its first rank");
}

void add_start_flags(CLI::App& command, StartOptions& options) {
    CLI::Option* resume = add_path(command, "--resume", options.resume, "Start from this snapshot");
    CLI::Option* entities =
        add_count(command, "--entities", into(options.entities), 1, 1'000'000'000'000, "How many to start with")
            ->excludes(resume);
    add_count(command, "--seed", into(options.seed), 0, UINT64_MAX, "Default 1")->excludes(resume);
    add_path(command, "--input", options.input, "Take the entities from this table")
        ->excludes(entities)
        ->excludes(resume);
    add_assignments(command, "--set", "Change a parameter; may be repeated", [&options](Assignment assignment) {
        options.set.push_back(std::move(assignment));
    })->type_name("NAME=VALUE");
    add_simd(command, options.simd);
    command.add_flag_callback(
        "--no-fusion", [&options] { options.settings.fusion = false; }, "Give each system a pass of its own");
}

} // namespace

void add_run_flags(CLI::App& app, RunOptions& options) {
    add_start_flags(app, options.start);
    Settings& settings = options.start.settings;
    add_count(app, "--steps", into(options.steps), 0, UINT64_MAX, "Default 100");
    add_count(app, "--threads", into(settings.threads), 1, most_threads, "Default one per core");
    add_count(app, "--grain", into(settings.grain), 1, UINT32_MAX,
              "Blocks of 256 rows that are not split further; default 1");
    add_partitioner(app, settings.partitioner);
    add_tile_flags(app, options.start);
    app.add_flag("--json", options.as_json, "Print one JSON object");

    CLI::Option* save = add_path(app, "--save", options.save, "Save a snapshot at the end, or on Ctrl-C");
    add_count(app, "--save-every", into(options.save_every), 1, UINT64_MAX, "Save after every N-th step too")
        ->needs(save);
    app.add_flag("--profile", options.profiles, "Print the time of each system");
    app.add_flag("--explain", options.explains, "Print the fused groups, and why others are not fused");
    add_path(app, "--dot", options.dot, "Write the task graph for Graphviz");
    add_path(app, "--trace", options.trace, "Write a trace for Perfetto");
    add_path(app, "--picture", options.picture, "Draw the last state as PNG");
    add_path(app, "--export", options.export_to, "Write the last state: .csv, .xyz or .vtkhdf");
    add_path(app, "--stats", options.recording.stats, "Write each step's statistics as CSV");
    CLI::Option* trajectory =
        add_path(app, "--trajectory", options.recording.trajectory, "Write a series of states: .xyz, .csv or .vtkhdf");
    add_count(app, "--trajectory-every", into(options.recording.trajectory_every), 1, UINT64_MAX,
              "Steps between its frames; default 10, or the resumed run's")
        ->needs(trajectory);
    CLI::Option* serve = add_count(app, "--serve", into(options.serve), 0, UINT16_MAX,
                                   "Show the run in a browser; 0 takes any free port")
                             ->type_name("PORT");
    app.add_flag("--paused", options.starts_paused, "Wait for the browser before the first step")->needs(serve);
    add_ensemble_flags(app, options);
}

void add_tune_flags(CLI::App& app, TuneOptions& options) {
    add_start_flags(app, options.start);
    add_count(app, "--steps", into(options.steps), 1, UINT64_MAX, "Timed for each choice; default 10");
    app.add_flag("--json", options.as_json, "Print one JSON object");
}

std::string describe_defaults(const Model& model) {
    std::string text = fmt::format("{} starts with {} entities by default.", model.name, model.entities);
    if (model.parameters.defaults) {
        text += "\n\nParameters, for --set and --sweep, with their defaults:";
        for (const auto& [name, value, number] : fields_of(*model.parameters.defaults)) {
            text += "\n  " + printable(fmt::format("{:<27} {}", name, number ? value : '"' + value + '"'));
        }
    }
    return text;
}

void check_parameters(const Model& model, const Start& start, const std::vector<Sweep>& sweeps) {
    const char* flag = "--set";
    try {
        static_cast<void>(canonical(model, start.set));
        flag = "--sweep";
        static_cast<void>(canonical(model, sweeps, start.set));
    } catch (const Error& error) {
        throw CLI::ValidationError(flag, error.what());
    }
}

int parse_and_act(CLI::App& app, std::vector<std::string> arguments, const Console& console,
                  const std::function<int()>& act) {
    int status = 0;
    try {
        std::ranges::reverse(arguments); // CLI11 takes them from the back.
        app.parse(arguments);
        status = act();
    } catch (const CLI::ParseError& error) {
        return app.exit(error, console.out, console.errors) == 0 ? 0 : 2;
    } catch (const std::bad_alloc&) {
        console.note("out of memory: try fewer entities, or a smaller cutoff or radius");
        return 1;
    } catch (const std::exception& error) {
        console.note(error.what());
        return 1;
    }
    if (!console.out.flush()) {
        console.note("can't write the output");
        return 1;
    }
    return status;
}

} // namespace shoal::harness
