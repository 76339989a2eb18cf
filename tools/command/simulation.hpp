#pragma once

#include "command/thread_limit.hpp"
#include "scenarios/scenario.hpp"

#include <iosfwd>

namespace shoal::command {

/// The flags that `run` and `tune` share.
struct StartOptions {
    std::string scenario;
    std::optional<std::uint64_t> entities;
    std::uint64_t seed = 1;
    Settings settings;
    std::optional<Simd> simd;
    std::optional<std::string> resume;
    // For `particles` only.
    std::optional<std::string> input;
    std::optional<double> cutoff;
    std::optional<double> dt;
};

/// A scenario that is ready for its next step.
struct Simulation {
    /// Notes on the input go to `notes`.
    Simulation(const StartOptions& options, std::ostream& notes);

    /// If a system throws, the error's message gains the number of the step.
    void step(Profile* profile = nullptr);

    /// Saves `notes` along with the simulation's own.
    void save(const std::string& path, SnapshotNotes notes) const;
    /// A note from the snapshot that the run was resumed from, or an empty string.
    [[nodiscard]] std::string saved_note(const std::string& name) const;

    ThreadLimit limit;
    Simd simd;
    const scenarios::Scenario* scenario = nullptr;
    World world;
    Schedule schedule;
    /// Includes the steps taken before the run was resumed.
    std::uint64_t steps = 0;
    /// Empty unless it was resumed.
    SnapshotNotes saved_notes;
};

} // namespace shoal::command
