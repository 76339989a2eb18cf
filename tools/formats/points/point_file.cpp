#include "formats/points/point_file.hpp"

#include "formats/points/csv_points.hpp"
#include "formats/points/xyz.hpp"
#include "formats/text/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shoal::harness {
namespace {

bool is_xyz(std::string_view text, const std::string& name) {
    const std::vector<std::string_view> words = split(LineReader(text).next_non_blank().value_or(""));
    const std::string lower = lowercase(name);
    const bool is_named_csv = lower.ends_with(".csv") || lower.find(".csv.") != std::string::npos;
    // A cloud of bare points is often named .xyz too.
    return words.size() == 1 &&
           (parse_count(words.front()) ? !is_named_csv : lower.ends_with("xyz") && !contains(words.front(), ','));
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
    const auto along_axes = [&](const Vector3& all) {
        Vector3 kept{};
        std::ranges::transform(axes, kept.begin(), [&](std::size_t axis) { return all[axis]; });
        return kept;
    };
    PointFile file{std::move(xyz.positions), axes.size(), std::move(xyz.notes), {}};
    std::ranges::transform(file.points, file.points.begin(), along_axes);
    for (const Vector3& edge : xyz.cell.value_or(Cell())) {
        // An edge along an axis that is left out moves no point, but for rounding.
        if (const Vector3 kept = along_axes(edge); dot(kept, kept) >= 1e-24 * dot(edge, edge)) {
            file.cell.push_back(kept);
        }
    }
    return file;
}

} // namespace

PointFile parse_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    return is_xyz(text, name) ? parse_xyz_points(text, name, columns) : parse_csv_points(text, name, columns);
}

} // namespace shoal::harness
