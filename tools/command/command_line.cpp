#include "command/command_line.hpp"

#include "command/csv.hpp"
#include "command/pairs.hpp"
#include "command/query.hpp"
#include "command/run.hpp"
#include "command/text.hpp"
#include "scenarios/scenario.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace shoal::command {
namespace {

constexpr std::uint64_t most_threads = 256;

// CLI11's own conversions read "010" as octal, wrap "-1" around and let "nan" through.
CLI::Option* add_count(CLI::App& app, const std::string& flag, auto& target, std::uint64_t lowest,
                       std::uint64_t highest, const std::string& help) {
    const auto store = [&target, flag, lowest, highest](const std::string& text) {
        const std::optional<std::uint64_t> count = parse_count(text);
        if (!count || *count < lowest || *count > highest) {
            throw CLI::ValidationError(
                flag, fmt::format("{} is not a whole number from {} to {}", excerpt(text), lowest, highest));
        }
        const std::uint64_t value = *count;
        target = value;
    };
    return app.add_option_function<std::string>(flag, store, help)->type_name("N");
}

CLI::Option* add_positive(CLI::App& app, const std::string& flag, std::optional<double>& target,
                          const std::string& help) {
    const auto store = [&target, flag](const std::string& text) {
        target = parse_real(text);
        if (target.value_or(0) <= 0) {
            throw CLI::ValidationError(flag, excerpt(text) + " is not a positive number");
        }
    };
    return app.add_option_function<std::string>(flag, store, help);
}

void add_partitioner(CLI::App& app, Partitioner& target) {
    const auto store = [&target](const std::string& text) {
        const std::map<std::string, Partitioner> names{{"auto", Partitioner::automatic},
                                                       {"simple", Partitioner::simple},
                                                       {"static", Partitioner::fixed},
                                                       {"affinity", Partitioner::affinity}};
        if (!names.contains(text)) {
            throw CLI::ValidationError("--partitioner", excerpt(text) + " is not auto, simple, static or affinity");
        }
        target = names.at(text);
    };
    app.add_option_function<std::string>("--partitioner", store, "auto (the default), simple, static or affinity")
        ->type_name("NAME");
}

void add_run_command(CLI::App& app, RunOptions& options) {
    CLI::App& run = *app.add_subcommand("run", "Run a scenario and print a summary");
    std::string list = "Scenarios:";
    for (const scenarios::Scenario& scenario : scenarios::all()) {
        list += fmt::format("\n  {:<11}{} ({} entities)", scenario.name, scenario.summary, scenario.default_entities);
    }
    run.footer(list);
    run.add_option("SCENARIO", options.scenario, "One of those below")->required()->type_name("");
    CLI::Option* entities = add_count(run, "--entities", options.entities, 1, 4'000'000'000, "How many to start with");
    add_count(run, "--steps", options.steps, 0, UINT64_MAX, "Default 100");
    add_count(run, "--seed", options.seed, 0, UINT64_MAX, "Default 1");
    add_count(run, "--threads", options.settings.threads, 1, most_threads, "Default one per core");
    add_count(run, "--grain", options.settings.grain, 1, UINT32_MAX,
              "Blocks of 256 rows that are not split further; default 1");
    add_partitioner(run, options.settings.partitioner);
    run.add_flag_callback(
        "--no-fusion", [&options] { options.settings.fusion = false; }, "Give each system a pass of its own");
    run.add_flag("--json", options.as_json, "Print one JSON object");
    run.add_option_function<std::string>(
           "--input", [&options](const std::string& path) { options.input = path; },
           "particles: start from this XYZ file")
        ->type_name("FILE")
        ->excludes(entities);
    add_positive(run, "--cutoff", options.cutoff, "particles: the potential's range; default 2.5")->type_name("R");
    add_positive(run, "--dt", options.dt, "particles: the time step; default 0.005")->type_name("T");
}

double length_in(const std::string& flag, std::string_view text) {
    const std::optional<double> length = parse_real(text);
    // The square of a longer one would overflow.
    if (!length || *length < 0 || *length > 1e150) {
        throw CLI::ValidationError(flag, excerpt(text) + " is not a number from 0 to 1e150");
    }
    return *length;
}

void add_pairs_command(CLI::App& app, PairsOptions& options) {
    CLI::App& pairs = *app.add_subcommand("pairs", "Count or list the pairs of points within a distance");
    const auto add = [&pairs](const std::string& flag, const char* value, const char* help,
                              const std::function<void(const std::string&)>& store) {
        return pairs.add_option_function<std::string>(flag, store, help)->type_name(value);
    };
    pairs.add_option("FILE", options.input, "CSV with a header, or XYZ")->required()->type_name("");
    add("--radius", "R", "The greatest distance, included", [&options](const std::string& text) {
        options.radius = length_in("--radius", text);
    })->required();
    add("--columns", "X,Y[,Z]", "The coordinates' columns; default x, y, and z if there is one",
        [&options](const std::string& text) {
            CsvReader(text, ',').next(options.columns);
            std::set<std::string> names;
            std::ranges::transform(options.columns, std::inserter(names, names.end()), lowercase);
            if (names.size() != options.columns.size() || names.size() < 2 || names.size() > 3 || names.contains("")) {
                throw CLI::ValidationError("--columns",
                                           excerpt(text) + " is not two or three different names with commas between");
            }
        });
    add("--box", "SIDE[,SIDE[,SIDE]]", "Make space periodic; a side of 0 leaves its axis open",
        [&options](const std::string& text) {
            std::vector<std::string> sides{text};
            CsvReader(text, ',').next(sides);
            std::ranges::transform(sides, std::back_inserter(options.box),
                                   [](const std::string& side) { return length_in("--box", side); });
        });
    add("--out", "FILE", "List the pairs in this CSV file",
        [&options](const std::string& path) { options.output = path; });
    pairs.add_flag("--json", options.as_json, "Print one JSON object");
}

void add_query_command(CLI::App& app, QueryOptions& options) {
    CLI::App& query = *app.add_subcommand("query", "Print or count the tuples of a graph that match a query");
    query.add_option("TEXT", options.text, "Such as 'knows($a, $b), knows($b, $c), $a != $c', in single quotes")
        ->required()
        ->type_name("");
    query
        .add_option_function<std::string>(
            "--graph", [&options](const std::string& path) { options.files.folder = path; },
            "A folder with Type.csv for nodes, and Source_relation_Target.csv for edges")
        ->type_name("DIR");
    const auto add_edge_lists = [&options](const std::vector<std::string>& lists) {
        for (const std::string& list : lists) {
            const std::size_t equals = list.find('=');
            if (equals == 0 || equals == std::string::npos || equals + 1 == list.size()) {
                throw CLI::ValidationError("--edges", excerpt(list) + " is not NAME=FILE");
            }
            options.files.edge_lists.emplace_back(list.substr(0, equals), list.substr(equals + 1));
        }
    };
    query
        .add_option_function<std::vector<std::string>>("--edges", add_edge_lists,
                                                       "A relation, from a file with `u v` on each line")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    query.add_option("--symmetric", options.files.symmetric, "This relation holds both ways")
        ->type_name("NAME")
        ->allow_extra_args(false);
    query.add_flag("--count", options.counts, "Print the number of tuples alone");
    query.add_flag("--explain", options.explains, "Print the plan, with estimated and actual rows");
    add_count(query, "--threads", options.threads, 1, most_threads, "Default one per core");
}

} // namespace

int execute(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors) {
    CLI::App app("Runs Shoal's example simulations, finds near pairs of points, and queries graphs.", "shoal");
    app.set_version_flag("--version", SHOAL_VERSION);
    RunOptions options;
    add_run_command(app, options);
    PairsOptions pairs_options;
    add_pairs_command(app, pairs_options);
    QueryOptions query_options;
    add_query_command(app, query_options);
    app.require_subcommand(0, 1);
    try {
        std::ranges::reverse(arguments); // CLI11 takes them from the back.
        app.parse(arguments);
        if (app.get_subcommands().empty()) {
            throw CLI::RequiredError("A command, such as `shoal run swarm`,");
        }
        if (app.got_subcommand("pairs")) {
            pairs(pairs_options, out, errors);
        } else if (app.got_subcommand("query")) {
            query(query_options, out, errors);
        } else {
            run(options, out, errors);
        }
    } catch (const CLI::ParseError& error) {
        return app.exit(error, out, errors) == 0 ? 0 : 2;
    } catch (const std::bad_alloc&) {
        errors << "shoal: out of memory"
               << (app.got_subcommand("run") ? ": try fewer --entities or a smaller --cutoff\n" : "\n");
        return 1;
    } catch (const std::exception& error) {
        errors << "shoal: " << error.what() << '\n';
        return 1;
    }
    if (!out.flush()) {
        errors << "shoal: can't write the output\n";
        return 1;
    }
    return 0;
}

} // namespace shoal::command
