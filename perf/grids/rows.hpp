#pragma once

// Agent-based models on grids, beside the same in plain C++.

#include "timing/row.hpp"

namespace shoal::bench::grids {

[[nodiscard]] std::vector<Row> model_rows();

} // namespace shoal::bench::grids
