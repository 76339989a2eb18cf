#pragma once

// `shoal run` and `shoal tune`: the harness, on a scenario that is chosen by its name.

#include "harness/run_flags.hpp"

namespace shoal::harness::command {

class ScenarioCommands {
public:
    explicit ScenarioCommands(CLI::App& app);
    ScenarioCommands(const ScenarioCommands&) = delete;
    ScenarioCommands& operator=(const ScenarioCommands&) = delete;
    ~ScenarioCommands() = default;

    [[nodiscard]] int run(const Console& console);
    void tune(const Console& console);

private:
    void add_choice(CLI::App& command);
    [[nodiscard]] Model chosen(StartOptions& options) const;

    std::string scenario_;
    std::optional<double> cutoff_;
    std::optional<double> dt_;
    RunOptions run_options_;
    TuneOptions tune_options_;
};

} // namespace shoal::harness::command
