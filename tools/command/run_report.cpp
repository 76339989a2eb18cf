#include "command/run_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>

namespace shoal::command {
namespace {

nlohmann::ordered_json outcome_as_json(const Simulation& simulation, const Outcome& outcome) {
    // The hash is text, since many JSON readers round integers past 2^53.
    nlohmann::ordered_json json{{"entities", simulation.world.count()},
                                {"steps", outcome.steps},
                                {"total_steps", simulation.steps},
                                {"threads", simulation.schedule.threads()},
                                {"simd", to_string(simulation.simd)},
                                {"seconds", outcome.seconds},
                                {"hash", fmt::format("{:016x}", outcome.hash)}};
    if (outcome.measurements) {
        json["pairs"] = outcome.measurements->pairs;
        json["pair_energy"] = outcome.measurements->pair_energy;
        json["virial"] = outcome.measurements->virial;
        json["temperature"] = outcome.measurements->temperature;
    }
    return json;
}

void add_profile(nlohmann::ordered_json& json, const Profile& profile) {
    json["systems"] = nlohmann::ordered_json::array();
    for (const Profile::System& system : profile.systems()) {
        json["systems"].push_back({{"name", system.name}, {"runs", system.runs}, {"seconds", system.seconds}});
    }
    json["command_seconds"] = profile.command_seconds();
}

void print_summary(const Simulation& simulation, const Outcome& outcome, std::ostream& out) {
    const auto row = [&out](std::string_view label, const auto& value) {
        out << fmt::format("  {:<13}{}\n", label, value);
    };
    const auto entities = static_cast<double>(simulation.world.count());
    const double entity_steps = entities * static_cast<double>(outcome.steps);
    out << simulation.scenario->name << ": " << simulation.scenario->summary << '\n';
    row("entities", simulation.world.count());
    row("steps", outcome.steps == simulation.steps ? std::to_string(outcome.steps)
                                                   : fmt::format("{} ({} in all)", outcome.steps, simulation.steps));
    row("threads", simulation.schedule.threads());
    row("simd", to_string(simulation.simd));
    row("time",
        fmt::format("{:.3f} s", outcome.seconds) +
            (entity_steps > 0 ? fmt::format(" ({:.2f} ns per entity and step)", outcome.seconds * 1e9 / entity_steps)
                              : ""));
    row("hash", fmt::format("{:016x}", outcome.hash));
    if (outcome.measurements) {
        const scenarios::particles::Measurements& measured = *outcome.measurements;
        row("pairs", measured.pairs);
        row("pair energy",
            fmt::format("{:.10g} ({:.8g} per atom)", measured.pair_energy, measured.pair_energy / entities));
        row("virial", fmt::format("{:.10g}", measured.virial));
        row("temperature", fmt::format("{:.8g}", measured.temperature));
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

} // namespace

void report(const RunOptions& options, const Simulation& simulation, const Outcome& outcome, const Profile& profile,
            std::ostream& out) {
    if (options.as_json) {
        nlohmann::ordered_json json = outcome_as_json(simulation, outcome);
        if (options.profiles) {
            add_profile(json, profile);
        }
        if (options.explains) {
            json["groups"] = simulation.schedule.groups();
            json["plan"] = simulation.schedule.explain();
        }
        out << json.dump() << '\n';
        return;
    }
    print_summary(simulation, outcome, out);
    if (options.profiles && profile.steps() != 0) {
        print_profile(profile, out);
    }
    if (options.explains) {
        out << '\n' << simulation.schedule.explain();
    }
}

} // namespace shoal::command
