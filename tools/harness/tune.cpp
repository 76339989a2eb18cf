#include "harness/tune.hpp"

#include "harness/simulation.hpp"
#include "harness/state_check.hpp"
#include "job.hpp"

#include <shoal/scheduler/tune.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>

namespace shoal::harness {
namespace {

std::string_view partitioner_of(const Tuning::Trial& trial) {
    return partitioner_names[static_cast<std::size_t>(trial.settings.partitioner)];
}

nlohmann::ordered_json trial_as_json(const Tuning::Trial& trial) {
    return {{"threads", trial.settings.threads},
            {"grain", trial.settings.grain},
            {"partitioner", partitioner_of(trial)},
            {"seconds_per_step", trial.seconds_per_step}};
}

std::string trial_as_text(const Tuning::Trial& trial) {
    return fmt::format("{:.4g} ms a step with --threads {} --grain {} --partitioner {}", trial.seconds_per_step * 1e3,
                       trial.settings.threads, trial.settings.grain, partitioner_of(trial));
}

} // namespace

void tune_model(const Model& model, const TuneOptions& options, const Console& console) {
    if (ranks_in_job() > 1) {
        throw Error("tune times one process: start it without mpirun, at the size of one rank's share");
    }
    std::ostream& out = console.out;
    Simulation simulation(model, options.start, console.notes());
    if (simulation.tiles) {
        throw Error(
            "tune takes one world, and this checkpoint holds tiles: tune a fresh run of the size of one rank's share");
    }
    StateCheck check(simulation.subject);
    simulation.step(); // A first step sorts rows and builds indices, which few others do.
    const std::size_t entities = simulation.world.count();
    const Tuning tuning = tune(simulation.schedule, simulation.world, options.steps);
    // The trials took these steps on copies, and their times mean nothing if those blew up.
    for (std::uint64_t step = 0; step <= options.steps; ++step) {
        check.after_step();
        simulation.step();
    }
    check.check_all();
    if (options.as_json) {
        nlohmann::ordered_json json{{"default", trial_as_json(tuning.current)}, {"best", trial_as_json(tuning.best)}};
        for (const Tuning::Trial& trial : tuning.trials) {
            json["trials"].push_back(trial_as_json(trial));
        }
        out << json.dump() << '\n';
        return;
    }
    const double gain = tuning.current.seconds_per_step / tuning.best.seconds_per_step;
    out << fmt::format("{}: {} entities on {}, {} settings tried\n  default  {}\n  best     {}\n  {}\n", model.name,
                       entities, to_string(options.start.simd.value_or(Simd::generic)), tuning.trials.size(),
                       trial_as_text(tuning.current), trial_as_text(tuning.best),
                       gain > 1 ? fmt::format("{:.2f} times as fast", gain)
                                : "none is clearly faster than the default");
}

} // namespace shoal::harness
