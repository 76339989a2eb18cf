#pragma once

#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

/// Reorders entities that die together, so that each comes after those that its death would take along, at any depth.
/// Those come oldest link first, and all else keeps its order.
void put_children_first(const Storage& storage, std::vector<Entity>& dying);

} // namespace shoal::detail
