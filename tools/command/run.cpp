#include "command/run.hpp"

#include "command/text.hpp"
#include "command/xyz.hpp"
#include "scenarios/scenario.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <oneapi/tbb/global_control.h>

#include <chrono>
#include <cmath>

#include <unistd.h>

namespace shoal::command {
namespace {

namespace particles = scenarios::particles;

struct Outcome {
    std::size_t entities;
    std::size_t threads;
    double seconds;
    std::uint64_t hash;
    std::optional<particles::Measurements> measurements;
};

/// Linux grants memory that it doesn't have and later kills the process, which would explain nothing.
void refuse_beyond_memory(std::uint64_t entities) {
    constexpr double fewest_bytes_per_entity = 72;
    const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    const double needed = static_cast<double>(entities) * fewest_bytes_per_entity;
    if (memory > 0 && needed > memory) {
        throw Error(fmt::format("--entities {} needs at least {:.0f} GiB of memory, and this machine has {:.0f}",
                                entities, needed / 0x1p30, memory / 0x1p30));
    }
}

particles::Configuration read_configuration(const std::string& path, std::ostream& notes) {
    XyzFile file = parse_xyz(read_text_file(path), path);
    for (const std::string& note : file.notes) {
        notes << "shoal: " << path << ": " << note << '\n';
    }
    return std::move(file.configuration);
}

World make_world(const scenarios::Scenario& scenario, const RunOptions& options, std::ostream& notes) {
    World world(options.seed);
    const std::uint64_t entities = options.entities.value_or(scenario.default_entities);
    refuse_beyond_memory(entities);
    if (scenario.name == "particles") {
        const particles::Parameters defaults;
        particles::populate(
            world,
            options.input ? read_configuration(*options.input, notes) : particles::fcc_lattice(entities, options.seed),
            {.cutoff = options.cutoff.value_or(defaults.cutoff), .dt = options.dt.value_or(defaults.dt)});
    } else if (options.input || options.cutoff || options.dt) {
        throw Error(fmt::format("--input, --cutoff and --dt are for particles, not for {}", scenario.name));
    } else {
        scenario.populate(world, entities);
    }
    return world;
}

particles::Measurements measure_particles(World& world, const Settings& settings) {
    const particles::Measurements measured = particles::measure(world, settings);
    if (!std::isfinite(measured.pair_energy + measured.virial + measured.temperature)) {
        throw Error("the energy is not finite: two atoms lie on top of each other, from the start or because --dt is "
                    "too large");
    }
    return measured;
}

Outcome simulate(const scenarios::Scenario& scenario, const RunOptions& options, std::ostream& notes) {
    World world = make_world(scenario, options, notes);
    Schedule schedule(options.settings);
    scenario.add_systems(schedule);

    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t step = 0; step < options.steps; ++step) {
        schedule.run(world);
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    Outcome outcome{world.count(), schedule.threads(), elapsed.count(), world.hash(), std::nullopt};
    if (scenario.name == "particles") {
        outcome.measurements = measure_particles(world, options.settings);
    }
    return outcome;
}

void print_json(const RunOptions& options, const Outcome& outcome, std::ostream& out) {
    // The hash is text, since many JSON readers round integers past 2^53.
    nlohmann::ordered_json json{{"entities", outcome.entities}, {"steps", options.steps},
                                {"threads", outcome.threads},   {"simd", simd_name},
                                {"seconds", outcome.seconds},   {"hash", fmt::format("{:016x}", outcome.hash)}};
    if (outcome.measurements) {
        json["pairs"] = outcome.measurements->pairs;
        json["pair_energy"] = outcome.measurements->pair_energy;
        json["virial"] = outcome.measurements->virial;
        json["temperature"] = outcome.measurements->temperature;
    }
    out << json.dump() << '\n';
}

void print_summary(const scenarios::Scenario& scenario, const RunOptions& options, const Outcome& outcome,
                   std::ostream& out) {
    const auto row = [&out](std::string_view label, const auto& value) {
        out << fmt::format("  {:<13}{}\n", label, value);
    };
    const auto entities = static_cast<double>(outcome.entities);
    const double entity_steps = entities * static_cast<double>(options.steps);
    out << scenario.name << ": " << scenario.summary << '\n';
    row("entities", outcome.entities);
    row("steps", options.steps);
    row("threads", outcome.threads);
    row("simd", simd_name);
    row("time",
        fmt::format("{:.3f} s", outcome.seconds) +
            (entity_steps > 0 ? fmt::format(" ({:.2f} ns per entity and step)", outcome.seconds * 1e9 / entity_steps)
                              : ""));
    row("hash", fmt::format("{:016x}", outcome.hash));
    if (outcome.measurements) {
        const particles::Measurements& measured = *outcome.measurements;
        row("pairs", measured.pairs);
        row("pair energy",
            fmt::format("{:.10g} ({:.8g} per atom)", measured.pair_energy, measured.pair_energy / entities));
        row("virial", fmt::format("{:.10g}", measured.virial));
        row("temperature", fmt::format("{:.8g}", measured.temperature));
    }
}

} // namespace

void run(const RunOptions& options, std::ostream& out, std::ostream& notes) {
    const scenarios::Scenario& scenario = scenarios::named(options.scenario);
    // The library leaves oneTBB's limit to its host, which here is this command.
    std::optional<tbb::global_control> limit;
    if (options.settings.threads != 0) {
        limit.emplace(tbb::global_control::max_allowed_parallelism, options.settings.threads);
    }
    const Outcome outcome = simulate(scenario, options, notes);
    if (options.as_json) {
        print_json(options, outcome, out);
    } else {
        print_summary(scenario, options, outcome, out);
    }
}

} // namespace shoal::command
