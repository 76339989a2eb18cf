#pragma once

#include "scenarios/particles.hpp"

#include <shoal/scheduler/settings.hpp>

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>

namespace shoal::command {

struct RunOptions {
    std::string scenario;
    std::optional<std::uint64_t> entities;
    std::uint64_t steps = 100;
    std::uint64_t seed = 1;
    Settings settings;
    bool as_json = false;
    // For `particles` only.
    std::optional<std::string> input;
    std::optional<double> cutoff;
    std::optional<double> dt;
};

/// `shoal run`. Results go to `out`, and notes on the input to `notes`.
void run(const RunOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::command
