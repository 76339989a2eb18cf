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
    /// Steps between checkpoints. With 0 the run is saved only at its end.
    std::uint64_t save_every = 0;
    std::optional<std::string> dot;
    std::optional<std::string> trace;
    std::optional<std::string> picture;
    std::optional<std::string> stats;
    std::optional<std::string> trajectory;
    /// Steps between frames. It defaults to the resumed run's value, or else to 10.
    std::optional<std::uint64_t> trajectory_every;
};

/// `shoal run`. Results go to `out`, and all else to `notes`. Returns the signal that stopped it early, or 0.
[[nodiscard]] int run(const RunOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::command
