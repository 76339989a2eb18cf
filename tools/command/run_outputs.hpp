#pragma once

#include "command/output_file.hpp"
#include "command/run.hpp"

namespace shoal::command {

/// Throws if two flags name one file, or if there is no place for the snapshot.
void check_paths(const RunOptions& options);

/// The files of a run, but for its snapshot. All are opened before any is changed, so a bad path costs nothing.
class RunOutputs {
public:
    RunOutputs(const RunOptions& options, const Simulation& simulation);

    void add_step(double seconds);
    void finish(const Profile& profile, std::ostream& notes);

private:
    [[nodiscard]] scenarios::Statistics statistics() const;
    [[nodiscard]] std::string statistics_header() const;
    void add_statistics(OutputFile& file, double seconds) const;
    void add_frame(OutputFile& file) const;

    const Simulation& simulation_;
    std::uint64_t steps_per_frame_;
    std::optional<OutputFile> stats_;
    std::optional<OutputFile> trajectory_;
    std::optional<OutputFile> trace_;
    std::optional<OutputFile> picture_;
};

} // namespace shoal::command
