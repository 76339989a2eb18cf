#pragma once

#include <array>
#include <string>
#include <vector>

namespace shoal::command {

/// Where a header puts a node's id, or with a `width` of 2 an edge's two ends.
[[nodiscard]] std::array<std::size_t, 2> id_columns(const std::vector<std::string>& header, std::size_t width);

} // namespace shoal::command
