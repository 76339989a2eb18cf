#pragma once

#include "command/record_file.hpp"
#include "command/run.hpp"

namespace shoal::command {

/// Throws if two flags name one file, or if the snapshot could not be saved.
void check_paths(const RunOptions& options);

/// The files of a run. All are opened and examined before any is changed, so a bad path costs nothing.
class RunOutputs {
public:
    RunOutputs(const RunOptions& options, Simulation& simulation);

    /// Whether the present step has a row or a frame.
    [[nodiscard]] bool is_due() const;
    void add_step(double seconds);
    /// Saves the snapshot, if there is to be one, once the statistics and the trajectory are on the disk.
    void save(SnapshotNotes notes);

    /// Writes the files that describe the whole run. None takes an old one's place before `commit`.
    void finish(const Profile& profile, std::ostream& notes);
    void commit();

private:
    Simulation& simulation_;
    std::optional<std::string> snapshot_;
    std::uint64_t steps_per_frame_;
    std::vector<std::unique_ptr<RecordFile>> records_;
    std::optional<OutputFile> dot_;
    std::optional<OutputFile> trace_;
    std::optional<OutputFile> picture_;
};

} // namespace shoal::command
