#pragma once

#include "formats/graphs/id_table.hpp"

#include <string_view>

namespace shoal::harness {

/// With `names`, each id is its text as written, even if it looks like a number or a missing value.
enum class IdKind : std::uint8_t { numbers_or_names, names };

/// Reads a table of nodes, with a `width` of 1, or of edges, with 2. Errors start with `name` and the line's number.
[[nodiscard]] IdTable parse_csv_ids(std::string_view text, const std::string& name, std::size_t width, IdKind kind);

} // namespace shoal::harness
