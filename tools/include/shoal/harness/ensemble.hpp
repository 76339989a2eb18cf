#pragma once

#include <shoal/harness/model.hpp>

namespace shoal::harness {

struct Sweep {
    std::string name;
    std::vector<std::string> values;
};

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
/// A run for each combination of the swept values and the seeds. The seed varies fastest, and the first sweep slowest.
struct Ensemble {
    /// With none, there is one run for each combination, with the seed of `start` or of its snapshot.
    std::vector<std::uint64_t> seeds{};
    std::vector<Sweep> sweeps{};
    std::uint64_t steps = 100;
    /// Its threads are shared among the runs.
    Start start{};
    /// One table for all runs. Finished runs are kept beside it until the last ends, and are not run again.
    std::optional<std::string> stats{};
    /// Asked before each step, from several threads at once.
    std::function<bool()> should_stop{};
    /// These two are called by one thread at a time.
    std::function<void(std::size_t finished_runs)> on_progress{};
    NoteSink on_note{};
};
// NOLINTEND(readability-redundant-member-init)

struct RunResult {
    enum class Status : std::uint8_t { unfinished, finished, failed };

    std::uint64_t seed = 0;
    /// The swept values.
    std::vector<Assignment> values;
    Status status = Status::unfinished;
    std::string error;
    /// These two describe the last state.
    std::optional<std::uint64_t> hash;
    Statistics statistics;
};

/// Runs side by side, so the model must keep no state outside its world and its schedule. A run that throws is reported
/// in its result, and the others go on.
std::vector<RunResult> run_ensemble(const Model& model, const Ensemble& ensemble);

} // namespace shoal::harness
