#pragma once

#include <shoal/kernel/world.hpp>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace shoal::command {

struct GraphFiles {
    std::optional<std::string> folder;
    /// Each is a relation's name and a path.
    std::vector<std::pair<std::string, std::string>> edge_lists;
    std::vector<std::string> symmetric;
};

/// Each type of node is a component with the field `id`, and each type of edge is a relation.
struct Graph {
    World world;
    /// By entity index.
    std::vector<std::uint64_t> ids;
};

/// Only the relations whose names occur in `query` get their links. Notes on the files go to `notes`.
[[nodiscard]] Graph load_graph(const GraphFiles& files, std::string_view query, std::ostream& notes);

} // namespace shoal::command
