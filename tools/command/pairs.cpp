#include "command/pairs.hpp"

#include "formats/text/output_file.hpp"
#include "formats/text/text.hpp"
#include "versions/imports.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>

namespace shoal::harness::command {
namespace {

SpatialOptions space_for(const PairsOptions& options, std::size_t axes) {
    if (options.box.size() > 1 && options.box.size() != axes) {
        throw Error(fmt::format("--box has {} sides, and the points have {} axes: give one side, or one for each",
                                options.box.size(), axes));
    }
    SpatialOptions space{.cell_size = options.radius > 1e-100 && options.radius < 1e100 ? options.radius : 0};
    for (std::size_t axis = 0; axis < axes && !options.box.empty(); ++axis) {
        space.box[axis] = options.box[axis % options.box.size()];
    }
    return space;
}

std::uint64_t find_pairs(const PointFile& file, const PairsOptions& options) {
    const SpatialOptions space = space_for(options, file.axes);
    if (!options.output) {
        return versions::search_pairs(file, space, options.radius, PairLister());
    }
    OutputFile list(*options.output);
    list.print("first,second,distance\n");
    const std::uint64_t count = versions::search_pairs(
        file, space, options.radius, [&](std::size_t first, std::span<const std::pair<std::size_t, double>> later) {
            for (const auto& [second, distance] : later) {
                list.print("{},{},{}\n", first, second, distance);
            }
        });
    list.commit();
    return count;
}

} // namespace

void pairs(const PairsOptions& options, std::ostream& out, std::ostream& notes) {
    if (options.output && is_same_file(options.input, *options.output)) {
        throw Error("--out names the input file, which would be lost: choose another");
    }
    PointFile file = parse_points(read_text_file(options.input), options.input, options.columns);
    if (!options.box.empty()) {
        file.cell.clear();
    }
    for (const std::string& note : file.notes) {
        notes << "shoal: " << options.input << ": " << note << '\n';
    }
    const std::uint64_t count = find_pairs(file, options);
    if (options.as_json) {
        out << nlohmann::ordered_json{{"pairs", count}, {"points", file.points.size()}, {"axes", file.axes}}.dump()
            << '\n';
    } else {
        out << fmt::format("pairs   {}\npoints  {}\naxes    {}\n", count, file.points.size(), file.axes);
    }
}

} // namespace shoal::harness::command
