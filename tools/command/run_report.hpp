#pragma once

#include "command/run.hpp"
#include "scenarios/particles.hpp"

namespace shoal::command {

struct Outcome {
    /// The steps taken since the run was started or resumed.
    std::uint64_t steps = 0;
    double seconds = 0;
    std::uint64_t hash = 0;
    std::optional<scenarios::particles::Measurements> measurements;
};

void report(const RunOptions& options, const Simulation& simulation, const Outcome& outcome, const Profile& profile,
            std::ostream& out);

} // namespace shoal::command
