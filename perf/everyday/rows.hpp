#pragma once

// The common calls of a game or a simulation, in worlds that have hooks, links and many archetypes.

#include "timing/row.hpp"

namespace shoal::bench::everyday {

[[nodiscard]] std::vector<Row> direct_calls_rows();
[[nodiscard]] std::vector<Row> archetypes_rows();
[[nodiscard]] std::vector<Row> commands_rows();
[[nodiscard]] std::vector<Row> sparse_rows();
[[nodiscard]] std::vector<Row> frames_rows();
[[nodiscard]] std::vector<Row> objects_rows();

} // namespace shoal::bench::everyday
