#pragma once

// The grammar of an extended XYZ file's second line.

#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

struct KeyValue {
    /// Empty for a word that stands alone, as those of a title do.
    std::string key;
    /// With no quotes or escapes. An array keeps its brackets and commas.
    std::string value;
    /// False if the line ends inside its quotes or brackets.
    bool is_closed = true;
};

/// Any line can be split, since a plain XYZ file may have any title.
[[nodiscard]] std::vector<KeyValue> split_key_values(std::string_view line);

} // namespace shoal::harness
