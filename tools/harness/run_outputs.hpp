#pragma once

#include "formats/tables/export.hpp"
#include "harness/run.hpp"
#include "harness/simulation.hpp"

namespace shoal::harness {

/// The files that are written once, at the end of a run. Each is tried before the first step.
class RunOutputs {
public:
    RunOutputs(const RunOptions& options, const Simulation& simulation);

    /// None takes an old one's place before `commit`.
    void write(const Profile& profile, const NoteSink& note);
    void commit();

private:
    const RunOptions& options_;
    const Simulation& simulation_;
    std::optional<OutputFile> dot_;
    std::optional<OutputFile> trace_;
    std::optional<OutputFile> picture_;
    std::optional<Export> export_;
};

} // namespace shoal::harness
