#pragma once

#include "harness/run.hpp"
#include "harness/simulation.hpp"
#include "harness/statistics.hpp"

namespace shoal::harness {

struct Outcome {
    /// The steps taken since the run was started or resumed.
    std::uint64_t steps = 0;
    double seconds = 0;
    std::uint64_t entities = 0;
    /// By rank, for the profile of a run that has tiles.
    std::vector<RankLoad> loads;
    std::optional<std::uint64_t> hash;
    std::vector<NamedText> statistics;
    std::vector<NamedText> results;
};

void report(const RunOptions& options, const Simulation& simulation, const Outcome& outcome, const Profile& profile,
            std::ostream& out);

void report(const RunOptions& options, const Model& model, const std::vector<RunResult>& runs, double seconds,
            const Console& console);

} // namespace shoal::harness
