#include "command/command_line.hpp"

#include "command/inspect.hpp"
#include "command/pairs.hpp"
#include "command/query.hpp"
#include "command/scenario_commands.hpp"
#include "formats/tables/export.hpp"
#include "formats/text/csv.hpp"
#include "formats/text/text.hpp"

#include <shoal/harness/files.hpp>
#include <shoal/kernel/difference.hpp>

#include <ostream>
#include <set>

namespace shoal::harness::command {
namespace {

double length_in(const std::string& flag, std::string_view text) {
    const std::optional<double> length = parse_real(text);
    // The square of a greater length would overflow.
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
    pairs.add_option("FILE", options.input, "CSV or XYZ, which may be compressed")->required()->type_name("");
    add("--radius", "R", "The greatest distance, included", [&options](const std::string& text) {
        options.radius = length_in("--radius", text);
    })->required();
    add("--columns", "X,Y[,Z]", "The coordinates' columns; default x, y, and z if there is one",
        [&options](const std::string& text) {
            options.columns = split_row(text, ',');
            std::set<std::string> names;
            std::ranges::transform(options.columns, std::inserter(names, names.end()), lowercase);
            if (names.size() != options.columns.size() || names.size() < 2 || names.size() > 3 || names.contains("")) {
                throw CLI::ValidationError("--columns",
                                           excerpt(text) + " is not two or three different names with commas between");
            }
        });
    add("--box", "SIDE[,SIDE[,SIDE]]", "A periodic box, in place of the file's cell; a side of 0 leaves its axis open",
        [&options](const std::string& text) {
            Row sides = split_row(text, ',');
            sides.resize(std::max<std::size_t>(1, sides.size()));
            std::ranges::transform(sides, std::back_inserter(options.box),
                                   [](const std::string& side) { return length_in("--box", side); });
        });
    add_path(pairs, "--out", options.output, "List the pairs in this CSV file");
    pairs.add_flag("--json", options.as_json, "Print one JSON object");
}

void add_query_command(CLI::App& app, QueryOptions& options) {
    CLI::App& query = *app.add_subcommand("query", "Print or count the tuples of a graph that match a query");
    query.add_option("TEXT", options.text, "Such as 'knows($a, $b), knows($b, $c), $a != $c', in single quotes")
        ->required()
        ->type_name("");
    add_path(query, "--graph", options.files.folder,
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
        .add_option_function<std::vector<std::string>>(
            "--edges", add_edge_lists, "A relation, from an edge list: `u v` lines, CSV, Matrix Market or KONECT")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    query.add_option("--symmetric", options.files.symmetric, "This relation holds both ways")
        ->type_name("NAME")
        ->allow_extra_args(false);
    query.add_flag_callback(
        "--names", [&options] { options.files.id_kind = IdKind::names; },
        "Take each id as a name, exactly as it is written");
    query.add_flag("--count", options.counts, "Print the number of tuples alone");
    query.add_flag("--explain", options.explains, "Print the plan, with estimated and actual rows");
    add_count(query, "--threads", into(options.threads), 1, most_threads, "Default one per core");
}

void add_inspect_command(CLI::App& app, InspectOptions& options) {
    CLI::App& inspect = *app.add_subcommand("inspect", "Check a snapshot, and list what it holds");
    inspect.add_option("FILE", options.path, "From --save, or from save_snapshot in any program")
        ->required()
        ->type_name("");
    inspect.add_flag("--json", options.as_json, "Print one JSON object");
}

struct ExportOptions {
    std::string snapshot;
    std::string path;
};

void add_export_command(CLI::App& app, ExportOptions& options) {
    CLI::App& command = *app.add_subcommand("export", "Write a snapshot's entities and grids for other programs");
    command.add_option("SNAPSHOT", options.snapshot, "From --save, or from save_snapshot in any program")
        ->required()
        ->type_name("");
    command.add_option("FILE", options.path, "It ends in .csv, .xyz or .vtkhdf")->required()->type_name("");
}

void export_for_others(const ExportOptions& options, const Console& console) {
    if (const std::vector<std::string> left_out = export_snapshot(options.snapshot, options.path); !left_out.empty()) {
        console.note(left_out_note(options.path, left_out));
    }
}

void add_diff_command(CLI::App& app, std::array<std::string, 2>& paths) {
    CLI::App& command =
        *app.add_subcommand("diff", "Name the first entity, component and field in which two snapshots differ");
    command.add_option("A", paths[0], "A snapshot of any program")->required()->type_name("");
    command.add_option("B", paths[1], "Another")->required()->type_name("");
}

/// Returns the exit status.
int diff(const std::array<std::string, 2>& paths, std::ostream& out) {
    const std::optional<WorldDifference> difference = first_difference(paths[0], paths[1]);
    out << (difference ? printable(to_string(*difference)) : "they hold the same entities, values and links") << '\n';
    return difference ? 1 : 0;
}

} // namespace

int execute(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors, bool errors_are_on_terminal) {
    CLI::App app("Runs Shoal's example simulations, finds near pairs of points, and queries graphs.", "shoal");
    app.set_version_flag("--version", SHOAL_VERSION);
    ScenarioCommands scenarios(app);
    ExportOptions export_options;
    add_export_command(app, export_options);
    std::array<std::string, 2> diff_paths;
    add_diff_command(app, diff_paths);
    InspectOptions inspect_options;
    add_inspect_command(app, inspect_options);
    PairsOptions pairs_options;
    add_pairs_command(app, pairs_options);
    QueryOptions query_options;
    add_query_command(app, query_options);
    app.require_subcommand(0, 1);
    const Console console{"shoal", out, errors, errors_are_on_terminal};
    return parse_and_act(app, std::move(arguments), console, [&] {
        if (app.got_subcommand("run")) {
            return scenarios.run(console);
        }
        if (app.got_subcommand("diff")) {
            return diff(diff_paths, out);
        }
        if (app.got_subcommand("tune")) {
            scenarios.tune(console);
        } else if (app.got_subcommand("export")) {
            export_for_others(export_options, console);
        } else if (app.got_subcommand("inspect")) {
            inspect(inspect_options, out);
        } else if (app.got_subcommand("pairs")) {
            pairs(pairs_options, out, errors);
        } else if (app.got_subcommand("query")) {
            query(query_options, out, errors);
        } else {
            throw CLI::RequiredError("A command, such as `shoal run swarm`,");
        }
        return 0;
    });
}

} // namespace shoal::harness::command
