#pragma once

#include "harness/flags.hpp"
#include "harness/run.hpp"
#include "harness/tune.hpp"

namespace shoal::harness {

void add_run_flags(CLI::App& app, RunOptions& options);
void add_tune_flags(CLI::App& app, TuneOptions& options);

/// The end of `--help`: the default number of entities, and the parameters with their defaults.
[[nodiscard]] std::string describe_defaults(const Model& model);

/// Refuses, as a bad flag, a `--set` or a `--sweep` that the model's parameters can't take.
void check_parameters(const Model& model, const Start& start, const std::vector<Sweep>& sweeps = {});

/// Parses the arguments and calls `act`. Returns its exit status, or says what went wrong and returns 1, or 2 for a bad
/// flag.
[[nodiscard]] int parse_and_act(CLI::App& app, std::vector<std::string> arguments, const Console& console,
                                const std::function<int()>& act);

} // namespace shoal::harness
