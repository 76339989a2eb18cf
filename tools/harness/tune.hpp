#pragma once

#include "harness/run.hpp"

namespace shoal::harness {

/// The values of `--partitioner`, in the order of `Partitioner`.
inline constexpr std::array<std::string_view, 4> partitioner_names{"auto", "simple", "static", "affinity"};

struct TuneOptions {
    StartOptions start;
    std::uint64_t steps = 10;
    bool as_json = false;
};

void tune_model(const Model& model, const TuneOptions& options, const Console& console);

} // namespace shoal::harness
