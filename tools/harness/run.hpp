#pragma once

#include "harness/console.hpp"

#include <shoal/harness/ensemble.hpp>
#include <shoal/harness/recorder.hpp>

namespace shoal::harness {

/// The flags that a run and a tuning share.
struct StartOptions : Start {
    /// It is pinned, or else chosen before the run starts.
    std::optional<Simd> simd;
};

struct RunOptions {
    StartOptions start;
    std::uint64_t steps = 100;
    bool as_json = false;
    bool profiles = false;
    bool explains = false;

    Recording recording;
    std::optional<std::string> save;
    /// Steps between checkpoints. With 0 the run is saved only at its end.
    std::uint64_t save_every = 0;
    std::optional<std::string> dot;
    std::optional<std::string> trace;
    std::optional<std::string> picture;
    std::optional<std::string> export_to;

    /// The port of the live view.
    std::optional<std::uint64_t> serve;
    bool starts_paused = false;

    /// With any of these, it is an ensemble.
    std::vector<std::uint64_t> seeds;
    std::vector<Sweep> sweeps;
};

/// Returns the exit status, unless it throws.
[[nodiscard]] int run_model(const Model& model, RunOptions options, const Console& console);

} // namespace shoal::harness
