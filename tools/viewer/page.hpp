#pragma once

#include <string_view>

namespace shoal::harness {

/// The files of page/ as one document. CMake writes its definition.
[[nodiscard]] std::string_view viewer_page() noexcept;

/// Where the page wants the nonce that lets its scripts run.
inline constexpr std::string_view nonce_mark = "NONCE-OF-THIS-REPLY";

} // namespace shoal::harness
