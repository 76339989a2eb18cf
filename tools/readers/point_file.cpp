#include "readers/point_file.hpp"

#include "readers/csv_points.hpp"
#include "readers/text.hpp"
#include "readers/xyz.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shoal::command {
namespace {

bool is_xyz(std::string_view text, const std::string& name) {
    const std::vector<std::string_view> words = split(LineReader(text).next_non_blank().value_or(""));
    const bool starts_with_count = words.size() == 1 && parse_count(words.front());
    return lowercase(name).ends_with("xyz") || (starts_with_count && !lowercase(name).ends_with(".csv"));
}

PointFile parse_xyz_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    std::vector<std::size_t> axes;
    for (const std::string& column : columns.empty() ? std::vector<std::string>{"x", "y", "z"} : columns) {
        axes.push_back(column.size() == 1 ? std::string_view("xyz").find(lowercase(column)) : std::string_view::npos);
        if (axes.back() == std::string_view::npos) {
            throw Error(
                fmt::format("{} is an XYZ file, whose columns are x, y and z, and not {}", name, excerpt(column)));
        }
    }
    XyzFile xyz = parse_xyz(text, name);
    PointFile file{{}, axes.size(), std::move(xyz.notes)};
    for (const Vector3& all : xyz.positions) {
        std::ranges::transform(axes, file.points.emplace_back().begin(), [&](std::size_t axis) { return all[axis]; });
    }
    file.declares_box = xyz.cell.has_value();
    return file;
}

} // namespace

PointFile parse_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    return is_xyz(text, name) ? parse_xyz_points(text, name, columns) : parse_csv_points(text, name, columns);
}

} // namespace shoal::command
