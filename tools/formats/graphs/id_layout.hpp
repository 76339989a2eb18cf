#pragma once

#include "formats/text/csv.hpp"

#include <array>

namespace shoal::harness {

inline constexpr std::array<std::string_view, 3> id_comment_marks{"#", "%", "//"};

/// Where a table of nodes or edges starts, and which of its columns hold the ids.
struct IdLayout {
    /// Stands before the first row.
    LineReader rows;
    char separator = ',';
    /// Empty if no line is sure to be one.
    Row header;
    std::array<std::size_t, 2> columns{0, 1};
    bool has_title = false;
};

/// `width` is 1 for nodes, and 2 for edges.
[[nodiscard]] IdLayout find_id_layout(std::string_view text, std::size_t width);

} // namespace shoal::harness
