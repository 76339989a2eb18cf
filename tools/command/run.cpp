#include "command/run.hpp"

#include "command/interruption.hpp"
#include "command/progress_bar.hpp"
#include "command/run_outputs.hpp"
#include "command/run_report.hpp"
#include "versions/imports.hpp"

#include <chrono>
#include <cmath>
#include <ostream>

namespace shoal::command {
namespace {

scenarios::particles::Measurements checked_measurements(Simulation& simulation) {
    const auto measured =
        versions::measure_particles.on(simulation.simd)(simulation.world, simulation.schedule.settings());
    if (!std::isfinite(measured.pair_energy + measured.virial + measured.temperature)) {
        throw Error("the energy is not finite: two atoms lie on top of each other, from the start or because --dt is "
                    "too large");
    }
    return measured;
}

/// Returns its seconds.
double take_step(Simulation& simulation, Profile* profile) {
    const auto start = std::chrono::steady_clock::now();
    profile != nullptr ? simulation.schedule.run(simulation.world, *profile)
                       : simulation.schedule.run(simulation.world);
    ++simulation.steps;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A long run is worth more than one of its checkpoints, and the disk may have room again by the next.
void try_to_save(const Simulation& simulation, const std::string& path, ProgressBar& progress, std::ostream& notes) {
    try {
        simulation.save(path);
    } catch (const Error& error) {
        progress.clear();
        notes << "shoal: " << error.what() << "; the run goes on from step " << simulation.steps << '\n';
    }
}

/// A run that can't be recorded stops, and can be resumed when there is room.
void record_step(const RunOptions& options, const Simulation& simulation, RunOutputs& outputs, double seconds) {
    try {
        outputs.add_step(seconds);
    } catch (const Error& error) {
        if (!options.save) {
            throw;
        }
        simulation.save(*options.save);
        throw Error(
            fmt::format("{}; stopped after step {}, and saved {}", error.what(), simulation.steps, *options.save));
    }
}

} // namespace

int run(const RunOptions& options, std::ostream& out, std::ostream& notes) {
    check_paths(options);
    const Interruption interruption;
    Simulation simulation(options.start, notes);
    RunOutputs outputs(options, simulation);
    Profile profile(options.trace ? 1'000'000 : 0);
    Outcome outcome;
    {
        ProgressBar progress(options.shows_progress ? &notes : nullptr, options.steps);
        while (outcome.steps < options.steps && Interruption::signal() == 0) {
            const double seconds = take_step(simulation, options.profiles || options.trace ? &profile : nullptr);
            outcome.seconds += seconds;
            record_step(options, simulation, outputs, seconds);
            progress.show(++outcome.steps);
            if (options.save && options.save_every != 0 && simulation.steps % options.save_every == 0 &&
                outcome.steps < options.steps) {
                try_to_save(simulation, *options.save, progress, notes);
            }
        }
    }
    const int signal = outcome.steps < options.steps ? Interruption::signal() : 0;
    if (options.save) {
        simulation.save(*options.save);
    }
    if (signal != 0) {
        notes << "shoal: interrupted after step " << simulation.steps
              << (options.save ? ", and saved " + *options.save : "") << '\n';
    }
    outputs.finish(profile, notes);

    outcome.hash = simulation.world.hash();
    if (simulation.scenario->name == "particles") {
        outcome.measurements = checked_measurements(simulation);
    }
    report(options, simulation, outcome, profile, out);
    return signal;
}

} // namespace shoal::command
