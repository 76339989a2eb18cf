#include "command/simulation.hpp"

#include "readers/particle_file.hpp"
#include "readers/text.hpp"
#include "versions/imports.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <ostream>

#include <unistd.h>

namespace shoal::command {
namespace {

namespace particles = scenarios::particles;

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

particles::Configuration read_configuration(const std::string& path, std::ostream& notes) {
    ParticleFile file = parse_particles(read_text_file(path), path);
    refuse_coincident_atoms(file.configuration, path);
    for (const std::string& note : file.notes) {
        notes << "shoal: " << path << ": " << note << '\n';
    }
    return std::move(file.configuration);
}

void populate(Simulation& simulation, const StartOptions& options, std::ostream& notes) {
    const scenarios::Scenario& scenario = *simulation.scenario;
    const std::uint64_t entities = options.entities.value_or(scenario.default_entities);
    refuse_beyond_memory(entities);
    if (scenario.populate_atoms != nullptr) {
        const particles::Parameters defaults;
        scenario.populate_atoms(
            simulation.world,
            options.input ? read_configuration(*options.input, notes)
                          : versions::fcc_lattice.on(simulation.simd)(entities, options.seed),
            {.cutoff = options.cutoff.value_or(defaults.cutoff), .dt = options.dt.value_or(defaults.dt)});
    } else if (options.input || options.cutoff || options.dt) {
        throw Error(fmt::format("--input, --cutoff and --dt are for particles, not for {}", scenario.name));
    } else {
        scenario.populate(simulation.world, entities);
    }
}

/// Takes the count of steps from the snapshot. It takes the instruction set too, unless the user has pinned one.
void prepare_to_resume(Simulation& simulation, const StartOptions& options, const std::string& path) {
    SnapshotInfo info = inspect_snapshot(path);
    const std::optional<std::uint64_t> steps = parse_count(info.notes["steps"]);
    if (!steps || !info.notes.contains("scenario")) {
        throw Error(path + " was not saved by `shoal run`: load it in the program that saved it");
    }
    if (info.notes["scenario"] != options.scenario) {
        throw Error(fmt::format("{} holds the scenario {}, not {}", path, excerpt(info.notes["scenario"]),
                                excerpt(options.scenario)));
    }
    simulation.steps = *steps;
    simulation.saved_notes = info.notes;
    const char* pinned = std::getenv("SHOAL_SIMD"); // NOLINT(concurrency-mt-unsafe): only against setenv.
    if (!options.simd && (pinned == nullptr || *pinned == 0) && info.simd && can_run(*info.simd)) {
        simulation.simd = *info.simd;
    }
}

} // namespace

Simulation::Simulation(const StartOptions& options, std::ostream& notes)
    : limit(options.settings.threads), simd(options.simd.value_or(best_simd())), world(options.seed),
      schedule(options.settings) {
    if (options.resume) {
        prepare_to_resume(*this, options, *options.resume);
    }
    scenario = &versions::scenario_named.on(simd)(options.scenario);
    world.set_warning_handler([&notes](std::string_view warning) { notes << "shoal: " << warning << '\n'; });
    scenario->add_systems(schedule);
    if (options.resume) {
        schedule.attach(world);
        scenario->load(world, *options.resume);
    } else {
        populate(*this, options, notes);
    }
    schedule.attach(world);
}

void Simulation::step(Profile* profile) {
    try {
        profile != nullptr ? schedule.run(world, *profile) : schedule.run(world);
    } catch (const Error& error) {
        throw Error(fmt::format("in step {}: {}", steps + 1, error.what()));
    }
    ++steps;
}

void Simulation::save(const std::string& path, SnapshotNotes notes) const {
    notes["scenario"] = scenario->name;
    notes["steps"] = std::to_string(steps);
    save_snapshot(world, path, notes);
}

std::string Simulation::saved_note(const std::string& name) const {
    const auto note = saved_notes.find(name);
    return note != saved_notes.end() ? note->second : "";
}

} // namespace shoal::command
