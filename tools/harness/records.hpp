#pragma once

#include "harness/series.hpp"
#include "harness/subject.hpp"

#include <shoal/harness/recorder.hpp>

namespace shoal::harness {

/// Each is a flag and the path that it names.
using NamedPaths = std::vector<std::pair<const char*, std::optional<std::string>>>;

/// Throws if two flags name one file, or if the snapshot could not be saved. `others` are the run's other files.
void check_paths(const Recording& files, const std::optional<std::string>& resume,
                 const std::optional<std::string>& save, const NamedPaths& others);

/// A run's statistics, trajectory and checkpoints. All are opened and examined before any is changed, so a bad path
/// costs nothing.
class Records {
public:
    Records(const Recording& files, Subject& subject);

    /// Whether the present step has a row or a frame.
    [[nodiscard]] bool is_due() const;
    [[nodiscard]] bool is_frame_due() const noexcept { return trajectory_ != nullptr && trajectory_->is_due(); }
    void add_step(double seconds);
    /// Saves a snapshot, once the statistics and the trajectory are on the disk.
    void save(const std::string& path);
    /// From now on a failure doesn't bring back the files that these replaced.
    void commit();

private:
    Subject& subject_;
    std::uint64_t steps_per_frame_;
    std::vector<std::unique_ptr<Series>> series_;
    const Series* trajectory_ = nullptr;
};

} // namespace shoal::harness
