#pragma once

#include "formats/points/point_file.hpp"

namespace shoal::harness {

/// `parse_points`, for text that is known to be CSV.
[[nodiscard]] PointFile parse_csv_points(std::string_view text, const std::string& name,
                                         const std::vector<std::string>& columns);

} // namespace shoal::harness
