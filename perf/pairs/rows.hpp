#pragma once

// Models whose work is a sum over pairs, beside the same written by hand and the codes of their fields.

#include "timing/row.hpp"

namespace shoal::bench::pairs {

[[nodiscard]] std::vector<Row> sph_rows();
[[nodiscard]] std::vector<Row> dem_rows();
[[nodiscard]] std::vector<Row> flock_rows();
[[nodiscard]] std::vector<Row> melt_rows();

} // namespace shoal::bench::pairs
