#pragma once

#include "harness/record_file.hpp"
#include "harness/statistics.hpp"

namespace shoal::harness {

/// `--stats`: CSV with a row for each step.
class StatisticsFile final : public RecordFile {
public:
    StatisticsFile(const std::string& path, Subject& subject)
        : RecordFile("stats", path, subject, 1), source_(subject) {}

private:
    void write_opening(const TextSink& sink) const override;
    void write_record(const TextSink& sink, double seconds) const override;
    [[nodiscard]] std::string header() const override;
    [[nodiscard]] std::string_view timing_in(std::string_view line) const override;
    [[nodiscard]] std::optional<Prefix> recognise() const override;
    [[nodiscard]] bool goes_on_differently(Reader& reader) const override;

    StatisticsSource source_;
};

} // namespace shoal::harness
