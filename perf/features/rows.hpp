#pragma once

// Each of Shoal's features at scale. Most of these rows only guard against regressions.

#include "timing/row.hpp"

namespace shoal::bench::features {

[[nodiscard]] std::vector<Row> frames_rows();
[[nodiscard]] std::vector<Row> scheduling_rows();
[[nodiscard]] std::vector<Row> ticks_rows();
[[nodiscard]] std::vector<Row> entities_rows();
[[nodiscard]] std::vector<Row> resources_rows();
[[nodiscard]] std::vector<Row> space_rows();
[[nodiscard]] std::vector<Row> hierarchy_rows();
[[nodiscard]] std::vector<Row> joins_rows();
[[nodiscard]] std::vector<Row> files_rows();
[[nodiscard]] std::vector<Row> rollback_rows();
[[nodiscard]] std::vector<Row> scaling_rows();

} // namespace shoal::bench::features
