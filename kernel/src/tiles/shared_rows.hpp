#pragma once

// How a staging world's rows with handles come to be shared, and what can be done to them afterwards.

#include "staging.hpp"

namespace shoal::detail {

/// Comes before each spawn. If many rows are common, it shares those that have not been made or renewed lately.
void share_old_rows(Storage& world);
/// Shares all that have a link, or have had one logged.
void share_linked_rows(Storage& world);
/// Returns a hash of this rank's rows and links, which tells runs of `populate` with the same evictions apart.
[[nodiscard]] std::uint64_t share_all_and_hash(Storage& world);

// These return false, and do nothing, unless the row is shared.
[[nodiscard]] bool edit_shared(Storage& world, Edit edit, Entity entity, const Bundle& bundle, std::byte* values);
[[nodiscard]] bool despawn_shared(Storage& world, Entity entity);

} // namespace shoal::detail
