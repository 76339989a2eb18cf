#pragma once

#include "command/simulation.hpp"

namespace shoal::command {

/// The values of `--partitioner`, in the order of `Partitioner`.
inline constexpr std::array<std::string_view, 4> partitioner_names{"auto", "simple", "static", "affinity"};

struct TuneOptions {
    StartOptions start;
    std::uint64_t steps = 10;
    bool as_json = false;
};

/// `shoal tune`. Results go to `out`, and notes on the input to `notes`.
void tune_scenario(const TuneOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::command
