#pragma once

#include <shoal/harness/model.hpp>

#include <memory>

namespace shoal::harness {

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
/// The files of the flags of these names.
struct Recording {
    std::optional<std::string> stats{};
    std::optional<std::string> trajectory{};
    /// By default 10, or the resumed run's.
    std::optional<std::uint64_t> trajectory_every{};
};
// NOLINTEND(readability-redundant-member-init)

/// Keeps statistics, a trajectory and checkpoints for a host that steps its world itself.
class Recorder {
public:
    /// Records the starting state. Of `model`, only the name is needed. To carry on from a checkpoint, load it first
    /// and pass its notes. The world must outlive the recorder.
    Recorder(World& world, Model model, const Recording& files, SnapshotNotes resumed = {});
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    /// Call it after each step, with the step's time if you want that logged.
    void record_step(double seconds = 0);
    /// Saves a checkpoint, once the statistics and the trajectory are on the disk.
    void save(const std::string& path);
    /// With those before the run was resumed.
    [[nodiscard]] std::uint64_t steps() const noexcept;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shoal::harness
