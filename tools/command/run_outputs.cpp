#include "command/run_outputs.hpp"

#include "command/picture.hpp"
#include "command/statistics_file.hpp"
#include "command/trajectory_file.hpp"
#include "readers/text.hpp"
#include "snapshot/files.hpp"

#include <ostream>

namespace shoal::command {
namespace {

constexpr const char* frame_interval_note = "trajectory-every";

std::optional<OutputFile> open_if_named(const std::optional<std::string>& path) {
    return path ? std::optional<OutputFile>(std::in_place, *path) : std::nullopt;
}

void write_whole(OutputFile& file, const std::string& contents) {
    file.print("{}", contents);
    file.sync();
}

void check_place_for_snapshot(const std::string& path) {
    try {
        const detail::ReplacingFile trial(path);
    } catch (const Error& error) {
        throw Error("can't save " + path + ": " + error.what());
    }
}

std::uint64_t steps_per_frame(const RunOptions& options, const Simulation& simulation) {
    const std::uint64_t saved = parse_count(simulation.saved_note(frame_interval_note)).value_or(0);
    return options.trajectory_every.value_or(saved != 0 ? saved : 10);
}

} // namespace

void check_paths(const RunOptions& options) {
    // Saving over the file that was resumed is what checkpoints are for, so that pair is left out.
    const std::array<std::pair<const char*, std::optional<std::string>>, 8> paths{
        {{"--resume", options.start.resume},
         {"--save", options.save},
         {"--input", options.start.input},
         {"--dot", options.dot},
         {"--trace", options.trace},
         {"--picture", options.picture},
         {"--stats", options.stats},
         {"--trajectory", options.trajectory}}};
    for (std::size_t later = 2; later < paths.size(); ++later) {
        for (const auto& [flag, path] : std::span(paths).first(later)) {
            if (const auto& other = paths[later].second; path && other && is_same_file(*path, *other)) {
                throw Error(fmt::format("{} and {} both name {}: give each a file of its own", flag, paths[later].first,
                                        *path));
            }
        }
    }
    if (options.save) {
        check_place_for_snapshot(*options.save);
    }
}

RunOutputs::RunOutputs(const RunOptions& options, Simulation& simulation)
    : simulation_(simulation), snapshot_(options.save), steps_per_frame_(steps_per_frame(options, simulation)),
      dot_(open_if_named(options.dot)), trace_(open_if_named(options.trace)), picture_(open_if_named(options.picture)) {
    if (options.stats) {
        records_.push_back(std::make_unique<StatisticsFile>(*options.stats, simulation));
    }
    if (options.trajectory) {
        records_.push_back(std::make_unique<TrajectoryFile>(*options.trajectory, simulation, steps_per_frame_));
    }
    std::ranges::for_each(records_, &RecordFile::examine);
    std::ranges::for_each(records_, &RecordFile::start);
}

bool RunOutputs::is_due() const { return std::ranges::any_of(records_, &RecordFile::is_due); }

void RunOutputs::add_step(double seconds) {
    for (const std::unique_ptr<RecordFile>& file : records_) {
        if (file->is_due()) {
            file->add_record(seconds);
        }
    }
}

void RunOutputs::save(SnapshotNotes notes) {
    if (!snapshot_) {
        return;
    }
    for (const std::unique_ptr<RecordFile>& file : records_) {
        file->prepare_checkpoint(notes);
    }
    notes[frame_interval_note] = std::to_string(steps_per_frame_);
    simulation_.save(*snapshot_, std::move(notes));
    std::ranges::for_each(records_, &RecordFile::commit);
}

void RunOutputs::finish(const Profile& profile, std::ostream& notes) {
    if (dot_) {
        write_whole(*dot_, simulation_.schedule.dot());
    }
    if (trace_) {
        write_whole(*trace_, profile.trace());
        notes << (profile.is_trace_whole() ? "" : "shoal: the trace holds only the first million pieces of work\n");
    }
    if (picture_) {
        write_whole(*picture_, draw_png(*simulation_.scenario->view, simulation_.world));
    }
}

void RunOutputs::commit() {
    std::ranges::for_each(records_, &RecordFile::commit);
    for (std::optional<OutputFile>* file : {&dot_, &trace_, &picture_}) {
        if (*file) {
            (*file)->commit();
        }
    }
}

} // namespace shoal::command
