#include "command/run.hpp"

#include "command/interruption.hpp"
#include "command/progress_bar.hpp"
#include "command/run_outputs.hpp"
#include "command/run_report.hpp"
#include "command/state_check.hpp"
#include "versions/imports.hpp"

#include <chrono>
#include <ostream>

namespace shoal::command {
namespace {

/// Each state is checked before any of it is written to a file.
class Run {
public:
    Run(const RunOptions& options, std::ostream& notes)
        : options_(options), notes_(notes), simulation_(options.start, notes), check_(simulation_),
          outputs_(options, simulation_), profile_(options.trace ? 1'000'000 : 0) {}

    void take_steps() {
        ProgressBar progress(options_.shows_progress ? &notes_ : nullptr, options_.steps);
        while (outcome_.steps < options_.steps && Interruption::signal() == 0) {
            const double seconds = take_step();
            outcome_.seconds += seconds;
            check_.after_step();
            record_step(seconds);
            progress.show(++outcome_.steps);
            if (options_.save_every != 0 && simulation_.steps % options_.save_every == 0 &&
                outcome_.steps < options_.steps) {
                try_to_save(progress);
            }
        }
    }

    /// Returns the signal that stopped it early, or 0.
    int finish(std::ostream& out) {
        const int signal = outcome_.steps < options_.steps ? Interruption::signal() : 0;
        check_.check_now();
        save();
        if (signal != 0) {
            notes_ << "shoal: interrupted after step " << simulation_.steps
                   << (options_.save ? ", and saved " + *options_.save : "") << '\n';
        }
        outputs_.finish(profile_, notes_);
        outcome_.hash = simulation_.world.hash();
        if (simulation_.scenario->populate_atoms != nullptr) {
            outcome_.measurements =
                versions::measure_particles.on(simulation_.simd)(simulation_.world, simulation_.schedule.settings());
        }
        outputs_.commit();
        report(options_, simulation_, outcome_, profile_, out);
        return signal;
    }

private:
    /// Returns the seconds that the step took.
    double take_step() {
        const auto start = std::chrono::steady_clock::now();
        simulation_.step(options_.profiles || options_.trace ? &profile_ : nullptr);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    /// A run that can't be recorded stops, and can be resumed when there is room.
    void record_step(double seconds) {
        if (!outputs_.is_due()) {
            return;
        }
        check_.check_now();
        try {
            outputs_.add_step(seconds);
        } catch (const Error& error) {
            if (!options_.save) {
                throw;
            }
            save();
            throw Error(fmt::format("{}; stopped after step {}, and saved {}", error.what(), simulation_.steps,
                                    *options_.save));
        }
    }

    /// A failed checkpoint doesn't stop the run, since the disk may have room again by the next one.
    void try_to_save(ProgressBar& progress) {
        check_.check_now();
        try {
            save();
        } catch (const Error& error) {
            progress.clear();
            notes_ << "shoal: " << error.what() << "; the run goes on from step " << simulation_.steps << '\n';
        }
    }

    void save() {
        SnapshotNotes notes;
        check_.add_notes(notes);
        outputs_.save(std::move(notes));
    }

    const RunOptions& options_;
    std::ostream& notes_;
    Simulation simulation_;
    StateCheck check_;
    RunOutputs outputs_;
    Profile profile_;
    Outcome outcome_;
};

} // namespace

int run(const RunOptions& options, std::ostream& out, std::ostream& notes) {
    check_paths(options);
    const Interruption interruption;
    Run whole(options, notes);
    whole.take_steps();
    return whole.finish(out);
}

} // namespace shoal::command
