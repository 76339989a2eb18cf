#pragma once

#include "formats/graphs/csv_ids.hpp"

#include <shoal/kernel/world.hpp>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace shoal::harness::command {

struct GraphFiles {
    std::optional<std::string> folder;
    /// Each is a relation's name and a path.
    std::vector<std::pair<std::string, std::string>> edge_lists;
    std::vector<std::string> symmetric;
    IdKind id_kind = IdKind::numbers_or_names;
};

/// Each type of node is a component, with the field `id` if its ids are all numbers. Each type of edge is a relation.
struct Graph {
    World world;
    /// The id of each node, by its entity's index, as it is written in CSV.
    std::vector<std::string> ids;
};

/// Only the relations whose names occur in `query` get their links. Notes on the files go to `notes`.
[[nodiscard]] Graph load_graph(const GraphFiles& files, std::string_view query, std::ostream& notes);

} // namespace shoal::harness::command
