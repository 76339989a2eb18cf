#include "harness/run.hpp"

#include "formats/text/text.hpp"
#include "harness/records.hpp"
#include "harness/run_outputs.hpp"
#include "harness/run_report.hpp"
#include "harness/state_check.hpp"
#include "harness/thread_limit.hpp"
#include "harness/watching.hpp"
#include "job.hpp"
#include "profile/recorder.hpp"
#include "tiles/team.hpp"
#include "viewer/watcher.hpp"

#include <shoal/harness/interruption.hpp>
#include <shoal/harness/progress_bar.hpp>
#include <shoal/kernel/random.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

namespace shoal::harness {
namespace {

/// Each state is checked before any of it is written to a file.
class Run {
public:
    Run(const Model& model, const RunOptions& options, const Console& console)
        : options_(options), console_(console), simulation_(model, options.start, console.notes()),
          subject_(simulation_.subject), check_(subject_), statistics_(subject_), outputs_(options, simulation_),
          records_(options.recording, subject_), profile_(options.trace ? 1'000'000 : 0) {}

    /// Returns the signal that stopped it early, or 0. The server is null unless the run is watched.
    int run_to_end(std::unique_ptr<PageServer> server) {
        try {
            server ? start_watcher(std::move(server)) : void();
            take_steps();
            const int signal = finish();
            end_watching(signal != 0 ? "interrupted" : "", false);
            return signal;
        } catch (const std::exception& error) {
            end_watching(error.what(), true);
            throw;
        }
    }

private:
    [[nodiscard]] bool is_profiled() const noexcept { return options_.profiles || options_.trace; }

    void start_watcher(std::unique_ptr<PageServer> server) {
        Watched run = as_watched(subject_, statistics_);
        run.save_path = options_.save;
        run.save = [this] {
            check_.check_all();
            save();
        };
        run.last_step = subject_.steps + std::min(options_.steps, UINT64_MAX - subject_.steps);
        watcher_.emplace(std::move(server), std::move(run), subject_.steps, options_.starts_paused,
                         is_profiled() ? &profile_ : nullptr);
        static_cast<void>(watcher_->before(simulation_.plan()));
        console_.note("watch it at " + watcher_->address());
        console_.errors.flush();
        watcher_->between_steps(subject_.steps);
    }

    void end_watching(const std::string& message, bool has_failed) {
        if (watcher_) {
            console_.out.flush();
            watcher_->end(message, has_failed);
        }
    }

    void take_steps() {
        ProgressBar progress(console_.terminal(), options_.steps);
        while (outcome_.steps < options_.steps && Interruption::signal() == 0) {
            Profile* const watchers = watcher_ ? watcher_->before(simulation_.plan()) : nullptr;
            const auto start = std::chrono::steady_clock::now();
            simulation_.step(is_profiled() ? &profile_ : watchers);
            const double seconds = detail::seconds_from(start);
            outcome_.seconds += seconds;
            check_.after_step();
            record_step(seconds);
            progress.show(++outcome_.steps);
            if (options_.save_every != 0 && subject_.steps % options_.save_every == 0 &&
                outcome_.steps < options_.steps) {
                try_to_save(progress);
            }
            watcher_ ? watcher_->between_steps(subject_.steps) : void();
        }
    }

    int finish() {
        const int signal = outcome_.steps < options_.steps ? Interruption::signal() : 0;
        check_.check_all();
        save();
        if (const std::optional<std::string>& saved = options_.save; signal != 0) {
            console_.note(
                fmt::format("interrupted after step {}{}", subject_.steps, saved ? ", and saved " + *saved : ""));
        }
        note_late_types();
        outputs_.write(profile_, console_.notes());
        outcome_.hash = subject_.state.hash();
        outcome_.statistics = statistics_.of(subject_.state);
        if (subject_.model.results) {
            outcome_.results =
                as_texts(simulation_.tiles ? simulation_.tiles->results()
                                           : subject_.model.results(simulation_.world, subject_.settings));
        }
        outcome_.entities = subject_.state.count();
        if (simulation_.tiles && options_.profiles) {
            outcome_.loads = simulation_.tiles->loads();
        }
        records_.commit();
        outputs_.commit();
        report(options_, simulation_, outcome_, profile_, console_.out);
        return signal;
    }

    void save() {
        if (options_.save) {
            records_.save(*options_.save);
        }
    }

    void note_late_types() const {
        for (const ComponentType& type :
             options_.recording.stats && !subject_.model.measure ? subject_.state.stored_types() : Types{}) {
            if (!contains(subject_.types, type)) {
                console_.note(
                    short_name(type.name()) +
                    " appeared after the start, so the statistics don't count it: list it in the model's `types`");
            }
        }
    }

    /// A run that can't be recorded stops, and can be resumed when there is room.
    void record_step(double seconds) {
        if (!records_.is_due()) {
            return;
        }
        check_.before_record(records_.is_frame_due());
        try {
            records_.add_step(seconds);
        } catch (const Error& error) {
            if (!options_.save) {
                throw;
            }
            check_.check_all();
            save();
            throw Error(
                fmt::format("{}; stopped after step {}, and saved {}", error.what(), subject_.steps, *options_.save));
        }
    }

    /// A failed checkpoint doesn't stop the run, since the disk may have room again by the next one.
    void try_to_save(ProgressBar& progress) {
        check_.check_all();
        try {
            save();
        } catch (const Error& error) {
            progress.clear();
            console_.note(fmt::format("{}; the run goes on from step {}", error.what(), subject_.steps));
        }
    }

    const RunOptions& options_;
    const Console& console_;
    Simulation simulation_;
    Subject& subject_;
    StateCheck check_;
    StatisticsSource statistics_;
    RunOutputs outputs_;
    Records records_;
    Profile profile_;
    Outcome outcome_;
    std::optional<Watcher> watcher_;
};

/// Returns whether all runs that ended went well.
bool run_all(const Model& model, const RunOptions& options, const Console& console) {
    std::uint64_t runs = std::max<std::size_t>(1, options.seeds.size());
    for (const Sweep& sweep : options.sweeps) {
        runs *= sweep.values.size();
    }
    ProgressBar progress(console.terminal(), runs, "run");
    const auto start = std::chrono::steady_clock::now();
    const std::vector<RunResult> results =
        run_ensemble(model, {.seeds = options.seeds,
                             .sweeps = options.sweeps,
                             .steps = options.steps,
                             .start = static_cast<const Start&>(options.start),
                             .stats = options.recording.stats,
                             .should_stop = [] { return Interruption::signal() != 0; },
                             .on_progress = [&progress](std::size_t done) { progress.show(done); },
                             .on_note =
                                 [&](std::string_view text) {
                                     progress.clear();
                                     console.note(text);
                                 }});
    progress.clear();
    report(options, model, results, detail::seconds_from(start), console);
    return std::ranges::count(results, RunResult::Status::failed, &RunResult::status) == 0;
}

/// The other ranks do as the first says, so a flag that only they had would be ignored. In an ensemble it would change
/// their runs alone.
void require_same_flags(detail::Team& team, const Model& model, const RunOptions& options) {
    std::string flags = fmt::format("{} {} {} {} {}", model.name, options.steps, fmt::join(options.seeds, " "),
                                    options.start.resume.value_or(""), options.start.input.value_or(""));
    flags += fmt::format(" {} {}", options.start.seed, options.start.entities.value_or(model.entities));
    flags += options.start.tiles ? fmt::format(" {}", fmt::join(*options.start.tiles, ",")) : "";
    flags += options.recording.stats ? " stats" : "";
    for (const auto& [name, value] : options.start.set) {
        flags += fmt::format(" {}={}", name, value);
    }
    for (const auto& [name, values] : options.sweeps) {
        flags += fmt::format(" {}={}", name, fmt::join(values, ","));
    }
    if (const std::uint64_t hash = detail::mix_key(0, flags); !team.are_alike(hash, hash)) {
        throw detail::SharedError(
            "the ranks differ in their model, steps, seed, size, tiles, files or parameters: give all the same flags");
    }
}

int run_on_ranks(const Model& model, const RunOptions& options, const Console& console) {
    detail::Team team(options.start.ranks);
    std::unique_ptr<PageServer> server;
    team.together("flags", [&] {
        require_same_flags(team, model, options);
        if (team.is_root()) {
            check_paths(options.recording, options.start.resume, options.save,
                        {{"--input", options.start.input},
                         {"--dot", options.dot},
                         {"--trace", options.trace},
                         {"--picture", options.picture},
                         {"--export", options.export_to}});
            server = options.serve ? std::make_unique<PageServer>(static_cast<std::uint16_t>(*options.serve)) : nullptr;
        }
    });
    const ThreadLimit limit(options.start.settings.threads);
    const Interruption interruption;
    constexpr int signalled = 128;
    if (!options.seeds.empty() || !options.sweeps.empty()) {
        const int status = run_all(model, options, console) ? 0 : 1;
        return Interruption::signal() != 0 ? signalled + Interruption::signal() : status;
    }
    if (!team.is_root()) {
        serve_simulation(model, options.start);
        return 0;
    }
    const int signal = Run(model, options, console).run_to_end(std::move(server));
    return signal != 0 ? signalled + signal : 0;
}

} // namespace

int run_model(const Model& model, RunOptions options, const Console& console) {
    if (const std::optional<Ranks> ranks = join_job()) {
        options.start.ranks = *ranks;
        // Even one rank has tiles, so that the result is that of any other number.
        if (!options.start.tiles && options.seeds.empty() && options.sweeps.empty()) {
            options.start.tiles.emplace();
        }
    }
    if (options.start.ranks.rank() == 0) {
        return run_on_ranks(model, options, console);
    }
    try {
        std::ostream nowhere(nullptr);
        static_cast<void>(run_on_ranks(model, options, {console.program, nowhere, nowhere}));
    } catch (const detail::SharedError&) { // NOLINT(bugprone-empty-catch): the first rank says it, and has the status.
    }
    return 0;
}

} // namespace shoal::harness
