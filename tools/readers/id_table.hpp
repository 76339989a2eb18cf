#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::command {

/// The ids in a file of nodes or of edges.
struct IdTable {
    /// One for each row of nodes, or two for each row of edges.
    std::vector<std::uint64_t> ids;
    /// By row.
    std::vector<std::size_t> lines;
    /// What was left unread.
    std::vector<std::string> notes;
};

/// `width` is 1 or 2. Throws, naming the file and the line, if a row can't be read.
[[nodiscard]] IdTable parse_id_table(std::string_view text, const std::string& name, std::size_t width);

} // namespace shoal::command
