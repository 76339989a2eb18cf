#include "harness/run_report.hpp"

#include "formats/text/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>
#include <ostream>

namespace shoal::harness {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no NaN and no infinity, so those are null.
Json as_json(const std::vector<NamedText>& values) {
    Json object = Json::object();
    for (const auto& [name, text, number] : values) {
        if (!number || number == FieldType::boolean) {
            object[name] = number ? Json(text == "1") : Json(text);
        } else {
            object[name] = is_number(text) ? Json::parse(text) : Json();
        }
    }
    return object;
}

/// It is text, since many JSON readers round integers past 2^53.
Json hash_as_json(std::optional<std::uint64_t> hash) { return hash ? Json(fmt::format("{:016x}", *hash)) : Json(); }

void print_json(const Json& json, std::ostream& out) {
    out << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_row(std::ostream& out, std::string_view label, const auto& value) {
    out << printable(fmt::format("  {:<12} {}", label, value)) << '\n';
}

void print_title(const Model& model, std::ostream& out) {
    out << model.name << (model.summary.empty() ? "" : ": ") << model.summary << '\n';
}

Json outcome_as_json(const Simulation& simulation, Simd simd, const Outcome& outcome) {
    Json json{{"entities", outcome.entities},
              {"steps", outcome.steps},
              {"total_steps", simulation.subject.steps},
              {"threads", simulation.plan().threads()},
              {"ranks", simulation.tiles ? simulation.tiles->ranks() : 1},
              {"tiles", simulation.tiles ? Json(simulation.tiles->tiles().tiles()) : Json()},
              {"simd", to_string(simd)},
              {"seconds", outcome.seconds},
              {"hash", hash_as_json(outcome.hash)},
              {"parameters", as_json(parameters_in(simulation.subject.state.resources(), simulation.subject.model))},
              {"statistics", as_json(outcome.statistics)}};
    json.update(as_json(outcome.results));
    return json;
}

void add_profile(Json& json, const Profile& profile) {
    json["systems"] = Json::array();
    for (const Profile::System& system : profile.systems()) {
        json["systems"].push_back({{"name", system.name}, {"runs", system.runs}, {"seconds", system.seconds}});
    }
    json["command_seconds"] = profile.command_seconds();
}

void print_summary(const Simulation& simulation, Simd simd, const Outcome& outcome, std::ostream& out) {
    const Subject& subject = simulation.subject;
    const double entity_steps = static_cast<double>(outcome.entities) * static_cast<double>(outcome.steps);
    print_title(subject.model, out);
    print_row(out, "entities", outcome.entities);
    print_row(out, "steps",
              outcome.steps == subject.steps ? std::to_string(outcome.steps)
                                             : fmt::format("{} ({} in all)", outcome.steps, subject.steps));
    print_row(out, "threads", simulation.plan().threads());
    if (simulation.tiles) {
        const auto [x, y, z] = simulation.tiles->tiles().tiles();
        print_row(out, "ranks", simulation.tiles->ranks());
        print_row(out, "tiles", z > 1 ? fmt::format("{},{},{}", x, y, z) : fmt::format("{},{}", x, y));
    }
    print_row(out, "simd", to_string(simd));
    print_row(out, "time",
              fmt::format("{:.3f} s", outcome.seconds) +
                  (entity_steps > 0
                       ? fmt::format(" ({:.2f} ns per entity and step)", outcome.seconds * 1e9 / entity_steps)
                       : ""));
    print_row(out, "hash", outcome.hash ? fmt::format("{:016x}", *outcome.hash) : "none, since a type can't be hashed");
    for (const NamedText& parameter : parameters_in(subject.state.resources(), subject.model)) {
        print_row(out, "parameter", parameter.name + " = " + parameter.text);
    }
    for (const NamedText& value :
         subject.model.results ? std::span(outcome.results) : std::span(outcome.statistics).subspan(1)) {
        print_row(out, value.name, value.text);
    }
}

void print_profile(const Profile& profile, std::ostream& out) {
    std::vector<Profile::System> rows = profile.systems();
    if (profile.command_seconds() > 0) {
        rows.push_back({{}, "(applying commands)", profile.steps(), profile.command_seconds()});
    }
    double total = 0;
    for (const Profile::System& row : rows) {
        total += row.seconds;
    }
    out << fmt::format("\n  {:<25}{:>10}{:>14}{:>8}\n", "system", "runs", "ms per step", "share");
    for (const Profile::System& row : rows) {
        out << fmt::format("  {:<25}{:>10}{:>14.3f}{:>7.1f}%\n", row.name, row.runs,
                           row.seconds * 1e3 / static_cast<double>(profile.steps()), 100 * row.seconds / total);
    }
}

/// The busiest rank's time over the mean.
double imbalance_of(const std::vector<RankLoad>& loads) {
    double sum = 0;
    std::ranges::for_each(loads, [&sum](const RankLoad& load) { sum += load.busy_seconds; });
    const double most = std::ranges::max(loads, {}, &RankLoad::busy_seconds).busy_seconds;
    return sum > 0 ? most * static_cast<double>(loads.size()) / sum : 1;
}

void add_loads(Json& json, const std::vector<RankLoad>& loads) {
    json["imbalance"] = imbalance_of(loads);
    for (const RankLoad& load : loads) {
        json["rank_loads"].push_back({{"tiles", load.tiles},
                                      {"entities", load.entities},
                                      {"busy_seconds", load.busy_seconds},
                                      {"wait_seconds", load.wait_seconds},
                                      {"bytes_sent", load.bytes_sent},
                                      {"messages_sent", load.messages_sent},
                                      {"rounds", load.rounds},
                                      {"tiles_gained", load.tiles_gained},
                                      {"peak_memory", load.peak_memory}});
    }
}

void print_loads(const std::vector<RankLoad>& loads, std::uint64_t steps, std::ostream& out) {
    constexpr std::size_t most_listed = 32;
    const auto per_step = [steps](auto total) { return static_cast<double>(total) / static_cast<double>(steps); };
    out << fmt::format("\n  {:<6}{:>7}{:>8}{:>12}   per step:{:>9}{:>10}{:>10}{:>10}\n", "rank", "tiles", "gained",
                       "entities", "ms busy", "ms wait", "kB sent", "messages");
    for (std::size_t rank = 0; rank < std::min(loads.size(), most_listed); ++rank) {
        const RankLoad& load = loads[rank];
        out << fmt::format("  {:<6}{:>7}{:>8}{:>12}{:>21.3f}{:>10.3f}{:>10.1f}{:>10.1f}\n", rank, load.tiles,
                           load.tiles_gained, load.entities, 1e3 * per_step(load.busy_seconds),
                           1e3 * per_step(load.wait_seconds), 1e-3 * per_step(load.bytes_sent),
                           per_step(load.messages_sent));
    }
    out << fmt::format("  {}The busiest rank has {:.2f} times the mean work. The systems' times are those of rank 0.\n",
                       loads.size() > most_listed ? "--json lists all ranks. " : "", imbalance_of(loads));
}

Json run_as_json(const Model& model, const RunResult& run) {
    constexpr std::array statuses{"unfinished", "finished", "failed"};
    World scratch;
    set_parameters(scratch, model, run.values);
    std::vector<NamedText> swept = parameters_in(scratch, model);
    std::erase_if(swept, [&run](const NamedText& each) {
        return std::ranges::count(run.values, each.name, &Assignment::name) == 0;
    });
    Json json{
        {"seed", run.seed}, {"swept", as_json(swept)}, {"status", statuses[static_cast<std::size_t>(run.status)]}};
    if (run.status == RunResult::Status::finished) {
        json["hash"] = hash_as_json(run.hash);
        json["statistics"] = as_json(as_texts(run.statistics));
    } else if (run.status == RunResult::Status::failed) {
        json["error"] = run.error;
    }
    return json;
}

/// A fault in the input fails every run alike, so each message is given once.
void note_failures(const std::vector<RunResult>& runs, const Console& console) {
    constexpr std::size_t most_listed = 20;
    std::map<std::string_view, std::size_t> counts;
    std::vector<const RunResult*> firsts;
    for (const RunResult& run : runs) {
        if (run.status == RunResult::Status::failed && ++counts[run.error] == 1) {
            firsts.push_back(&run);
        }
    }
    for (const RunResult* run : std::span(firsts).first(std::min(firsts.size(), most_listed))) {
        std::string name = fmt::format("seed={}", run->seed);
        for (const auto& [parameter, value] : run->values) {
            name += fmt::format(" {}={}", parameter, value);
        }
        const std::size_t more = counts[run->error] - 1;
        console.note(printable(fmt::format("the run with {}{} failed: {}", name,
                                           more != 0 ? fmt::format(" and {} more", more) : "", run->error)));
    }
    if (firsts.size() > most_listed) {
        console.note("more runs failed, which --json lists");
    }
}

void print_last_statistics(const std::vector<RunResult>& runs, std::ostream& out) {
    std::map<std::string_view, std::vector<double>> values;
    for (const RunResult& run : runs) {
        for (const auto& [name, value] : run.statistics) {
            values[name].push_back(value);
        }
    }
    for (const auto& [name, all] : values) {
        const auto [least, greatest] = std::ranges::minmax(all);
        const double mean = std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
        print_row(out, name, fmt::format("{:.7g} on average at the end, from {:.7g} to {:.7g}", mean, least, greatest));
    }
}

} // namespace

void report(const RunOptions& options, const Model& model, const std::vector<RunResult>& runs, double seconds,
            const Console& console) {
    using enum RunResult::Status;
    const auto count = [&runs](RunResult::Status status) {
        return std::ranges::count(runs, status, &RunResult::status);
    };
    note_failures(runs, console);
    if (count(unfinished) != 0) {
        console.note(fmt::format("interrupted with {} runs to go{}", count(unfinished),
                                 options.recording.stats ? ": give the same command to carry on" : ""));
    }
    if (options.as_json) {
        Json json{{"finished", count(finished)},
                  {"failed", count(failed)},
                  {"unfinished", count(unfinished)},
                  {"steps", options.steps},
                  {"seconds", seconds},
                  {"ranks", options.start.ranks.size()},
                  {"tiles", options.start.tiles ? Json(*options.start.tiles) : Json()},
                  {"runs", Json::array()}};
        for (const RunResult& run : runs) {
            json["runs"].push_back(run_as_json(model, run));
        }
        print_json(json, console.out);
        return;
    }
    print_title(model, console.out);
    print_row(console.out, "runs",
              fmt::format("{} of {} finished, and {} failed", count(finished), runs.size(), count(failed)));
    print_row(console.out, "steps", fmt::format("{} each", options.steps));
    print_row(console.out, "time", fmt::format("{:.3f} s", seconds));
    print_last_statistics(runs, console.out);
}

void report(const RunOptions& options, const Simulation& simulation, const Outcome& outcome, const Profile& profile,
            std::ostream& out) {
    const Simd simd = options.start.simd.value_or(Simd::generic);
    if (options.as_json) {
        Json json = outcome_as_json(simulation, simd, outcome);
        if (options.profiles) {
            add_profile(json, profile);
        }
        if (!outcome.loads.empty()) {
            add_loads(json, outcome.loads);
        }
        if (options.explains) {
            json["groups"] = simulation.plan().groups();
            json["plan"] = simulation.plan().explain();
        }
        print_json(json, out);
        return;
    }
    print_summary(simulation, simd, outcome, out);
    if (options.profiles && profile.steps() != 0) {
        print_profile(profile, out);
        outcome.loads.size() > 1 ? print_loads(outcome.loads, profile.steps(), out) : void();
    }
    if (options.explains) {
        out << '\n' << simulation.plan().explain();
    }
}

} // namespace shoal::harness
