#pragma once

// Messages and removals wait for their readers. What waits for one that has stopped reading must not grow without end,
// and must not vanish in silence either. So past a limit it is freed, and the reader is told when it comes back.

#include <cstdint>
#include <string>

namespace shoal::detail {

class Storage;
struct SystemKey;

inline constexpr std::uint64_t default_backlog_limit = std::uint64_t{64} << 20U;

/// Whether so many bytes are too many to keep for the reader. `latest` is the most that one step has added.
[[nodiscard]] bool exceeds_backlog_limit(const Storage& storage, const SystemKey& reader, std::uint64_t bytes,
                                         std::uint64_t latest = 0) noexcept;

/// `what` is as in "messages of type Hit".
[[noreturn]] void throw_missed_backlog(const SystemKey& reader, std::uint64_t count, const std::string& what);

} // namespace shoal::detail
