#pragma once

// Each parser, on any bytes. It may refuse them with a shoal::Error. Anything else that it throws is a fault.

#include <string>
#include <string_view>
#include <vector>

namespace test::fuzz {

/// `snapshot`, `delta`, `xyz`, `csv`, `table`, `edges`, `file` or `query`. Returns whether the input was accepted.
bool feed(std::string_view target, std::string_view input);

/// Sound inputs, to start from.
[[nodiscard]] std::vector<std::string> seeds(std::string_view target);

} // namespace test::fuzz
