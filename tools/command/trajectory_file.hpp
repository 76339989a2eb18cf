#pragma once

#include "command/record_file.hpp"

namespace shoal::command {

/// `--trajectory`: extended XYZ, with the entities of each frame in the order of their ids.
class TrajectoryFile final : public RecordFile {
public:
    TrajectoryFile(const std::string& path, Simulation& simulation, std::uint64_t steps_per_frame)
        : RecordFile("trajectory", path, simulation, steps_per_frame) {}

private:
    void write_opening(const LineSink& sink) const override;
    void write_record(const LineSink& sink, double seconds) const override;

    void write_frame(const LineSink& sink, std::string_view more_keys) const;
};

} // namespace shoal::command
