#pragma once

#include "command/simulation.hpp"

namespace shoal::command {

struct RunOptions {
    StartOptions start;
    std::uint64_t steps = 100;
    bool as_json = false;
    bool profiles = false;
    bool explains = false;
    bool shows_progress = false;

    std::optional<std::string> save;
    /// 0 for only at the end.
    std::uint64_t save_every = 0;
    std::optional<std::string> dot;
    std::optional<std::string> trace;
    std::optional<std::string> picture;
    std::optional<std::string> stats;
    std::optional<std::string> trajectory;
    /// By default the resumed run's, or 10.
    std::optional<std::uint64_t> trajectory_every;
};

/// `shoal run`. Results go to `out`, and all else to `notes`. Returns the signal that stopped it early, or 0.
[[nodiscard]] int run(const RunOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::command
