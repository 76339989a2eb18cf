#include "command/run_outputs.hpp"

#include "command/picture.hpp"

#include <filesystem>
#include <ostream>

#include <unistd.h>

namespace shoal::command {
namespace {

std::optional<OutputFile> open_if_named(const std::optional<std::string>& path, bool appends = false) {
    return path ? std::optional<OutputFile>(std::in_place, *path, appends) : std::nullopt;
}

void check_place_for_snapshot(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code absent;
    if (path.empty() || (fs::exists(path, absent) && !fs::is_regular_file(path, absent))) {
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
    : simulation_(simulation), steps_per_frame_(options.trajectory_every),
      stats_(open_if_named(options.stats, options.start.resume.has_value())),
      trajectory_(open_if_named(options.trajectory, options.start.resume.has_value())),
      trace_(open_if_named(options.trace)), picture_(open_if_named(options.picture)) {
    if (std::optional<OutputFile> dot = open_if_named(options.dot)) {
        dot->print("{}", simulation.schedule.dot());
        dot->flush();
    }
    if (stats_ && !stats_->is_continued()) {
        add_statistics(*stats_, 0, true);
    }
    if (trajectory_ && !trajectory_->is_continued()) {
        add_frame(*trajectory_);
    }
}

void RunOutputs::add_step(double seconds) {
    if (stats_) {
        add_statistics(*stats_, seconds, false);
    }
    if (trajectory_ && simulation_.steps % steps_per_frame_ == 0) {
        add_frame(*trajectory_);
    }
}

void RunOutputs::finish(const Profile& profile, std::ostream& notes) {
    if (trace_) {
        trace_->print("{}", profile.trace());
        trace_->flush();
        notes << (profile.is_trace_whole() ? "" : "shoal: the trace holds only the first million pieces of work\n");
    }
    if (picture_) {
        picture_->print("{}", draw_png(*simulation_.scenario->view, simulation_.world));
        picture_->flush();
    }
}

void RunOutputs::add_statistics(OutputFile& file, double seconds, bool with_header) const {
    const scenarios::Statistics statistics =
        simulation_.scenario->view->statistics(simulation_.world, simulation_.schedule.settings());
    if (with_header) {
        file.print("step,seconds,entities");
        for (const auto& [name, value] : statistics) {
            file.print(",{}", name);
        }
        file.print("\n");
    }
    file.print("{},{},{}", simulation_.steps, seconds, simulation_.world.count());
    for (const auto& [name, value] : statistics) {
        file.print(",{}", value);
    }
    file.print("\n");
    file.flush();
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
    file.flush();
}

} // namespace shoal::command
