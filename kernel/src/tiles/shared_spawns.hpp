#pragma once

// Calls that make too many rows for a staging world to hold at once.

#include "staging.hpp"

namespace shoal::detail {

/// Calls `spawn(first, count)` for all `items`, each of which takes `rows_each` handles. In a staging world that comes
/// in batches, which get the handles that one call would have, and the rows that are `needed` stay common.
void spawn_in_batches(Storage& world, std::size_t items, std::size_t rows_each, std::span<const Entity> needed,
                      FunctionRef<void(std::size_t, std::size_t)> spawn);

} // namespace shoal::detail
