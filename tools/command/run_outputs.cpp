#include "command/run_outputs.hpp"

#include "command/picture.hpp"
#include "readers/text.hpp"

#include <filesystem>
#include <ostream>

#include <unistd.h>

namespace shoal::command {
namespace {

std::optional<OutputFile> open_if_named(const std::optional<std::string>& path) {
    return path ? std::optional<OutputFile>(std::in_place, *path) : std::nullopt;
}

void replace_contents(OutputFile& file, const std::string& contents) {
    file.make_empty();
    file.print("{}", contents);
    file.commit();
}

void check_can_continue(const std::string& path, const char* what,
                        const std::predicate<const std::string&> auto& is_first_line) {
    std::ifstream file(path, std::ios::binary);
    std::string line;
    std::getline(file, line);
    if (!is_first_line(line)) {
        throw Error(fmt::format("can't add to {}, which doesn't hold {}: name another file", path, what));
    }
    if (file.seekg(-1, std::ios::end).get() != '\n') {
        throw Error(
            fmt::format("can't add to {}, which ends in the middle of a line: cut off what is incomplete", path));
    }
}

void check_place_for_snapshot(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code absent;
    if (fs::exists(path, absent) && !fs::is_regular_file(path, absent)) {
        throw Error("can't save " + path + ": it is not a regular file");
    }
    if (access((fs::path(path).parent_path() / ".").c_str(), W_OK) != 0) {
        throw Error("can't save " + path + ": " + std::generic_category().message(errno));
    }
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

RunOutputs::RunOutputs(const RunOptions& options, const Simulation& simulation)
    : simulation_(simulation), steps_per_frame_(options.trajectory_every), stats_(open_if_named(options.stats)),
      trajectory_(open_if_named(options.trajectory)), trace_(open_if_named(options.trace)),
      picture_(open_if_named(options.picture)) {
    std::optional<OutputFile> dot = open_if_named(options.dot);
    check_paths(options); // Again, since a link to a file that was absent can now be followed.
    const bool resumes = options.start.resume.has_value();
    const bool continues_stats = resumes && stats_ && !stats_->is_empty();
    const bool continues_trajectory = resumes && trajectory_ && !trajectory_->is_empty();
    const std::string header = stats_ ? statistics_header() : "";
    if (continues_stats) {
        check_can_continue(options.stats.value_or(""), "this scenario's statistics",
                           [&](const std::string& line) { return line == header; });
    }
    if (continues_trajectory) {
        check_can_continue(options.trajectory.value_or(""), "a trajectory",
                           [](const std::string& line) { return parse_count(line).has_value(); });
    }

    if (dot) {
        replace_contents(*dot, simulation.schedule.dot());
    }
    if (stats_ && !continues_stats) {
        replace_contents(*stats_, header + '\n');
        add_statistics(*stats_, 0);
    }
    if (trajectory_ && !continues_trajectory) {
        trajectory_->make_empty();
        add_frame(*trajectory_);
    }
}

void RunOutputs::add_step(double seconds) {
    if (stats_) {
        add_statistics(*stats_, seconds);
    }
    if (trajectory_ && simulation_.steps % steps_per_frame_ == 0) {
        add_frame(*trajectory_);
    }
}

void RunOutputs::finish(const Profile& profile, std::ostream& notes) {
    if (trace_) {
        replace_contents(*trace_, profile.trace());
        notes << (profile.is_trace_whole() ? "" : "shoal: the trace holds only the first million pieces of work\n");
    }
    if (picture_) {
        replace_contents(*picture_, draw_png(*simulation_.scenario->view, simulation_.world));
    }
}

scenarios::Statistics RunOutputs::statistics() const {
    return simulation_.scenario->view->statistics(simulation_.world, simulation_.schedule.settings());
}

std::string RunOutputs::statistics_header() const {
    std::string header = "step,seconds,entities";
    for (const auto& [name, value] : statistics()) {
        header += fmt::format(",{}", name);
    }
    return header;
}

void RunOutputs::add_statistics(OutputFile& file, double seconds) const {
    file.print("{},{},{}", simulation_.steps, seconds, simulation_.world.count());
    for (const auto& [name, value] : statistics()) {
        file.print(",{}", value);
    }
    file.print("\n");
    file.commit();
}

void RunOutputs::add_frame(OutputFile& file) const {
    const scenarios::View& view = *simulation_.scenario->view;
    std::size_t count = 0;
    view.each_body(simulation_.world, [&](const scenarios::Body&) { ++count; });
    file.print("{}\n", count);

    const std::array<double, 3> box = view.box(simulation_.world);
    const auto side = [&](std::size_t axis) { return box[axis] != 0 ? box[axis] : 1; };
    const auto flag = [&](std::size_t axis) { return box[axis] != 0 ? 'T' : 'F'; };
    if (box != std::array<double, 3>{}) {
        file.print(R"(Lattice="{} 0 0 0 {} 0 0 0 {}" )", side(0), side(1), side(2));
    }
    file.print("Properties=species:S:1:pos:R:3:id:I:1 pbc=\"{} {} {}\" Step={}\n", flag(0), flag(1), flag(2),
               simulation_.steps);
    view.each_body(simulation_.world, [&](const scenarios::Body& body) {
        const auto [x, y, z] = in_box(body.position, box);
        // Generations count from 1, so an id is the index until a slot is used again.
        file.print("{} {:.9g} {:.9g} {:.9g} {}\n", body.species, x, y, z,
                   body.entity.index + (std::uint64_t{body.entity.generation - 1} << 32U));
    });
    file.commit();
}

} // namespace shoal::command
