#pragma once

// `--trajectory` as one text file, with the entities of each frame in the order of their ids.

#include "harness/record_file.hpp"

namespace shoal::harness {

class XyzTrajectory final : public RecordFile {
public:
    XyzTrajectory(const std::string& path, Subject& subject, std::uint64_t steps_per_frame)
        : RecordFile("trajectory", path, subject, steps_per_frame) {
        hide_unfinished_records();
    }

private:
    void write_opening(const TextSink& sink) const override;
    void write_record(const TextSink& sink, double seconds) const override;

    void write_frame(const TextSink& sink, std::string_view more_keys) const;
};

/// One table, whose first column is the step.
class CsvTrajectory final : public RecordFile {
public:
    CsvTrajectory(const std::string& path, Subject& subject, std::uint64_t steps_per_frame)
        : RecordFile("trajectory", path, subject, steps_per_frame) {}

private:
    void write_opening(const TextSink& sink) const override;
    void write_record(const TextSink& sink, double seconds) const override;
    [[nodiscard]] std::string header() const override;
};

} // namespace shoal::harness
