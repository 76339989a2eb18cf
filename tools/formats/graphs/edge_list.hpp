#pragma once

#include "formats/graphs/csv_ids.hpp"

namespace shoal::harness {

/// Reads Matrix Market, KONECT or SNAP if the first line says so, and otherwise a table. Errors start with `name`.
[[nodiscard]] IdTable parse_edge_list(std::string_view text, const std::string& name, IdKind kind);

} // namespace shoal::harness
