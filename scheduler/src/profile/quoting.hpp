#pragma once

// A user's name as a string of another language, in quotes. Bytes that are not UTF-8 become U+FFFD.

#include <string>
#include <string_view>

namespace shoal::detail {

[[nodiscard]] std::string json_string(std::string_view text);
[[nodiscard]] std::string dot_string(std::string_view text);

} // namespace shoal::detail
