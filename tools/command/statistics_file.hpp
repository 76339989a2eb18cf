#pragma once

#include "command/record_file.hpp"

namespace shoal::command {

/// `--stats`: CSV with a row for each step.
class StatisticsFile final : public RecordFile {
public:
    StatisticsFile(const std::string& path, Simulation& simulation) : RecordFile("stats", path, simulation, 1) {}

private:
    void write_opening(const LineSink& sink) const override;
    void write_record(const LineSink& sink, double seconds) const override;
    [[nodiscard]] std::string_view timing_in(std::string_view line) const override;
    [[nodiscard]] std::optional<Prefix> recognise() const override;
    [[nodiscard]] bool goes_on_differently(Reader& reader) const override;

    /// The columns after the step and its time.
    [[nodiscard]] scenarios::Statistics columns_of(const World& world) const;
};

} // namespace shoal::command
