#pragma once

#include <shoal/kernel/detail/changes/command_buffer.hpp>

namespace shoal::detail {

/// Applies a large batch of nothing but plain spawns and despawns in parallel, with the ids and the storage order that
/// a `ChangeSet` would give. For any other batch it returns false, and has changed nothing.
[[nodiscard]] bool apply_turnover(Storage& storage, QueuedBuffers buffers, std::size_t command_count,
                                  const LoopRunner& runner);

} // namespace shoal::detail
