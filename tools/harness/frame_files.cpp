#include "harness/frame_files.hpp"

#include "formats/tables/export.hpp"
#include "formats/tables/vtkhdf.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

namespace shoal::harness {
namespace {

std::filesystem::path frame_path(const std::filesystem::path& series, std::uint64_t step) {
    return series.parent_path() / fmt::format("{}_{:06}{}", series.stem().string(), step, series.extension().string());
}

std::string list_path(const std::string& series) { return series + ".series"; }

} // namespace

FrameFiles::FrameFiles(std::string path, Subject& subject, std::uint64_t steps_per_frame)
    : path_(std::move(path)), subject_(subject), steps_per_frame_(steps_per_frame) {
    const OutputFile trial(list_path(path_));
}

void FrameFiles::examine() {
    origin_ = fmt::format("{:016x}", subject_.state.hash().value_or(0));
    std::ifstream file(list_path(path_));
    if (!file) {
        return;
    }
    std::string origin;
    try {
        const auto list = nlohmann::json::parse(file);
        origin = list.at("origin");
        for (const nlohmann::json& frame : list.at("files")) {
            stale_frames_.push_back(frame.at("time"));
        }
    } catch (const nlohmann::json::exception&) {
        stale_frames_.clear(); // It is no list of Shoal's, and so says nothing of which files are frames.
    }
    if (subject_.saved_notes.empty() || origin == origin_) {
        return;
    }
    std::ranges::copy_if(stale_frames_, std::back_inserter(frames_),
                         [this](std::uint64_t step) { return step <= subject_.steps; });
    // The list may hold one frame more than the checkpoint knew of, if an earlier resume added that of its step.
    const auto is_noted = [&](std::size_t count) {
        return subject_.saved_note("trajectory") == fmt::format("{} {}", origin, count);
    };
    if (frames_.empty() ||
        (!is_noted(frames_.size()) && (frames_.back() != subject_.steps || !is_noted(frames_.size() - 1)))) {
        throw Error(
            fmt::format("can't add to {}: it is another run's, or has been changed or cut short. Give --trajectory the "
                        "name that was used with the snapshot, or a new one",
                        list_path(path_)));
    }
    std::erase_if(stale_frames_, [this](std::uint64_t step) { return step <= subject_.steps; });
    origin_ = origin;
}

void FrameFiles::start() {
    write_lists();
    for (const std::string& series : series_paths()) {
        for (const std::uint64_t step : stale_frames_) {
            std::error_code absent;
            std::filesystem::remove(frame_path(series, step), absent);
        }
    }
    if (is_due()) {
        add_record(0);
    }
}

bool FrameFiles::is_due() const noexcept {
    return frames_.empty() || (subject_.steps > frames_.back() && subject_.steps % steps_per_frame_ == 0);
}

void FrameFiles::add_record(double /*seconds*/) {
    Export frame(frame_path(path_, subject_.steps));
    frame.write(subject_.as_export(), [this](const std::string& grid) -> std::string {
        return frame_path(path_for_grid(path_, grid), subject_.steps);
    });
    frame.commit();
    frames_.push_back(subject_.steps);
    try {
        write_lists();
    } catch (const Error&) {
        frames_.pop_back();
        throw;
    }
}

void FrameFiles::prepare_checkpoint(SnapshotNotes& notes) {
    notes["trajectory"] = fmt::format("{} {}", origin_, frames_.size());
}

std::vector<std::string> FrameFiles::series_paths() const {
    std::vector<std::string> paths{path_};
    for (const std::string& grid : grid_names(subject_.state.resources())) {
        paths.push_back(path_for_grid(path_, grid));
    }
    return paths;
}

void FrameFiles::write_lists() const {
    for (const std::string& series : series_paths()) {
        using Json = nlohmann::ordered_json;
        Json list{{"file-series-version", "1.0"}, {"origin", origin_}, {"files", Json::array()}};
        for (const std::uint64_t step : frames_) {
            list["files"].push_back({{"name", frame_path(series, step).filename().string()}, {"time", step}});
        }
        OutputFile file(list_path(series));
        file.write(list.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
        file.commit();
    }
}

} // namespace shoal::harness
