#pragma once

// What the writer and the reader of a delta share. docs/snapshot-format.md describes the bytes.

#include "snapshot/values.hpp"

#include <shoal/kernel/delta.hpp>

namespace shoal::detail {

enum class ResourceChange : std::uint8_t { none, set, removed };

/// Sorts them by name and adds `SwitchedOff`. Returns a hash of their names and layouts, on which both ends must agree.
[[nodiscard]] std::uint64_t arrange_types(std::vector<ComponentType>& types);

} // namespace shoal::detail
