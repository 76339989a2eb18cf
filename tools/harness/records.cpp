#include "harness/records.hpp"

#include "formats/tables/export.hpp"
#include "formats/text/text.hpp"
#include "harness/frame_files.hpp"
#include "harness/statistics_file.hpp"
#include "harness/trajectory_file.hpp"
#include "snapshot/files.hpp"

#include <filesystem>

namespace shoal::harness {
namespace {

constexpr const char* frame_interval_note = "trajectory-every";

void check_place_for_snapshot(const std::string& path) {
    try {
        const detail::ReplacingFile trial(path);
    } catch (const Error& error) {
        throw Error("can't save " + path + ": " + error.what());
    }
}

std::uint64_t steps_per_frame(const Recording& files, const Subject& subject) {
    if (files.trajectory_every == 0U) {
        throw Error("a trajectory needs at least one step between its frames");
    }
    const std::uint64_t saved = parse_count(subject.saved_note(frame_interval_note)).value_or(0);
    return files.trajectory_every.value_or(saved != 0 ? saved : 10);
}

std::unique_ptr<Series> open_trajectory(const std::string& path, Subject& subject, std::uint64_t every) {
    // Any other name gets XYZ, such as /dev/stdout or run.traj.
    constexpr auto other_formats = std::to_array<std::string_view>(
        {".gz", ".bz2", ".xz", ".zst", ".zip", ".vtk", ".vtu", ".vtp", ".json", ".tsv", ".xlsx"});
    const bool is_other = contains(other_formats, lowercase(std::filesystem::path(path).extension().string()));
    const Format format = is_other ? required_format(path) : format_of(path).value_or(Format::xyz);
    if (format == Format::vtkhdf) {
        return std::make_unique<FrameFiles>(path, subject, every);
    }
    if (format == Format::csv) {
        return std::make_unique<CsvTrajectory>(path, subject, every);
    }
    return std::make_unique<XyzTrajectory>(path, subject, every);
}

} // namespace

void check_paths(const Recording& files, const std::optional<std::string>& resume,
                 const std::optional<std::string>& save, const NamedPaths& others) {
    // Saving over the file that was resumed is what checkpoints are for, so that pair is left out.
    NamedPaths paths{{"--resume", resume}, {"--save", save}};
    paths.insert(paths.end(), others.begin(), others.end());
    paths.insert(paths.end(), {{"--stats", files.stats}, {"--trajectory", files.trajectory}});
    for (std::size_t later = 2; later < paths.size(); ++later) {
        for (const auto& [flag, path] : std::span(paths).first(later)) {
            if (const auto& other = paths[later].second; path && other && is_same_file(*path, *other)) {
                throw Error(fmt::format("{} and {} both name {}: give each a file of its own", flag, paths[later].first,
                                        *path));
            }
        }
    }
    if (save) {
        check_place_for_snapshot(*save);
    }
}

Records::Records(const Recording& files, Subject& subject)
    : subject_(subject), steps_per_frame_(steps_per_frame(files, subject)) {
    if (files.stats) {
        series_.push_back(std::make_unique<StatisticsFile>(*files.stats, subject));
    }
    if (files.trajectory) {
        trajectory_ = series_.emplace_back(open_trajectory(*files.trajectory, subject, steps_per_frame_)).get();
    }
    std::ranges::for_each(series_, &Series::examine);
    std::ranges::for_each(series_, &Series::start);
}

bool Records::is_due() const { return std::ranges::any_of(series_, &Series::is_due); }

void Records::add_step(double seconds) {
    for (const std::unique_ptr<Series>& series : series_) {
        if (series->is_due()) {
            series->add_record(seconds);
        }
    }
}

void Records::save(const std::string& path) {
    SnapshotNotes notes{{frame_interval_note, std::to_string(steps_per_frame_)}};
    for (const std::unique_ptr<Series>& series : series_) {
        series->prepare_checkpoint(notes);
    }
    subject_.save(path, std::move(notes));
    commit();
}

void Records::commit() { std::ranges::for_each(series_, &Series::commit); }

} // namespace shoal::harness
