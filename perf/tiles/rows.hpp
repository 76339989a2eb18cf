#pragma once

// What tiles cost in one process, and what a second rank gains.

#include "timing/row.hpp"

namespace shoal::bench::tiles {

[[nodiscard]] std::vector<Row> rank_rows();

} // namespace shoal::bench::tiles
