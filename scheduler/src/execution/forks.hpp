#pragma once

namespace shoal::detail {

/// Whether this process was forked from one that had other threads. It then lacks the workers that oneTBB counts on,
/// and a lock that one of them held stays held, so oneTBB must not be called.
[[nodiscard]] bool has_lost_threads() noexcept;

} // namespace shoal::detail
