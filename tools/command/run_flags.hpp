#pragma once

#include "command/flags.hpp"
#include "command/run.hpp"
#include "command/tune.hpp"

namespace shoal::command {

void add_run_command(CLI::App& app, RunOptions& options);
void add_tune_command(CLI::App& app, TuneOptions& options);

} // namespace shoal::command
