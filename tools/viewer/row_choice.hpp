#pragma once

// Finds the rows of a sample, reading as little of a large world as it can.

#include "viewer/lottery.hpp"
#include "viewer/sample.hpp"

namespace shoal::harness {

/// The rows that win the lottery and lie in the region. Some that lie outside it may be among them.
[[nodiscard]] std::vector<RowRun> choose_rows(const Scene& scene, double share, const Region& region);

/// Adds the row of an entity, unless it is dead or a resource's.
void add_row_of(const detail::Storage& storage, Entity entity, std::vector<RowRun>& runs);

/// What the rows' ids are made from.
[[nodiscard]] std::span<const Entity> keys_of(const detail::Storage& storage, const RowRun& run);

/// Null unless this world or tile holds it.
[[nodiscard]] Entity entity_with_id(const World& world, GlobalId id);

} // namespace shoal::harness
