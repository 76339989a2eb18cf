#include "command/pairs.hpp"

#include "command/point_file.hpp"
#include "command/text.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/scheduler/executor.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <numeric>

namespace shoal::command {
namespace {

template <std::size_t Dim>
using PointHash = SpatialHash<double, Dim>;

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

template <std::size_t Dim>
std::uint64_t count_pairs(const PointHash<Dim>& hash, double radius, const Executor& executor) {
    std::vector<std::uint32_t> counts(hash.size());
    hash.pairs(radius, [&](std::size_t first, std::size_t /*second*/) { ++counts[first]; }, executor);
    return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

/// Point by point, so that the list is sorted without being held in memory.
template <std::size_t Dim>
std::uint64_t list_pairs(const PointHash<Dim>& hash, std::span<const std::array<double, Dim>> points, double radius,
                         const std::string& path) {
    std::ofstream file(path, std::ios::binary);
    file << "first,second,distance\n";
    std::uint64_t count = 0;
    std::vector<std::pair<std::size_t, double>> later;
    fmt::memory_buffer lines;
    for (std::size_t first = 0; first < points.size() && file; ++first) {
        later.clear();
        hash.within(points[first], radius, [&](const typename PointHash<Dim>::Neighbor& other) {
            if (other.index > first) {
                later.emplace_back(other.index, std::sqrt(other.distance_squared));
            }
        });
        std::ranges::sort(later);
        lines.clear();
        for (const auto& [second, distance] : later) {
            fmt::format_to(std::back_inserter(lines), "{},{},{}\n", first, second, distance);
        }
        file.write(lines.data(), static_cast<std::streamsize>(lines.size()));
        count += later.size();
    }
    file.close();
    if (!file) {
        throw Error("can't write " + path + ": " + std::generic_category().message(errno));
    }
    return count;
}

template <std::size_t Dim>
std::uint64_t find_pairs(const PointFile& file, const PairsOptions& options) {
    std::vector<std::array<double, Dim>> points(file.points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        std::copy_n(file.points[i].begin(), Dim, points[i].begin());
    }
    const Executor executor(Settings{});
    PointHash<Dim> hash(space_for(options, Dim));
    hash.rebuild(points, executor);
    return options.output ? list_pairs<Dim>(hash, points, options.radius, *options.output)
                          : count_pairs<Dim>(hash, options.radius, executor);
}

} // namespace

void pairs(const PairsOptions& options, std::ostream& out, std::ostream& notes) {
    if (std::error_code absent; options.output && std::filesystem::equivalent(options.input, *options.output, absent)) {
        throw Error("--out names the input file, which would be lost: choose another");
    }
    PointFile file = parse_points(read_text_file(options.input), options.input, options.columns);
    if (file.declares_box && options.box.empty()) {
        file.notes.emplace_back("its cell is not used, so space is open: give --box to make it periodic");
    }
    for (const std::string& note : file.notes) {
        notes << "shoal: " << options.input << ": " << note << '\n';
    }
    const std::uint64_t count = file.axes == 2 ? find_pairs<2>(file, options) : find_pairs<3>(file, options);
    if (options.as_json) {
        out << nlohmann::ordered_json{{"pairs", count}, {"points", file.points.size()}, {"axes", file.axes}}.dump()
            << '\n';
    } else {
        out << fmt::format("pairs   {}\npoints  {}\naxes    {}\n", count, file.points.size(), file.axes);
    }
}

} // namespace shoal::command
