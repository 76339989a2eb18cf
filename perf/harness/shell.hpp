#pragma once

#include <string>

namespace shoal::bench {

/// What a shell command writes to standard output. Throws if it fails.
[[nodiscard]] std::string output_of(const std::string& command);

/// Quotes `text` as one word for a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

} // namespace shoal::bench
