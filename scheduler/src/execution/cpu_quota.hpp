#pragma once

#include <cstddef>
#include <string>

namespace shoal::detail {

/// How many cores' worth of time the process's control groups allow it, rounded up, or SIZE_MAX if they set no limit.
/// `root` is put before each path that is read.
[[nodiscard]] std::size_t cpu_quota(const std::string& root = "");

} // namespace shoal::detail
