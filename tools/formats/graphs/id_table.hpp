#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace shoal::harness {

/// Ordered by side, then numbers before names.
struct NodeId {
    /// 1 for the second side of a bipartite graph, which has its own numbers.
    std::uint8_t side = 0;
    /// Empty if the id is a number.
    std::string name;
    std::uint64_t number = 0;

    friend auto operator<=>(const NodeId&, const NodeId&) = default;

    [[nodiscard]] std::string text() const { return name.empty() ? std::to_string(number) : name; }
};

struct NodeIdHash {
    std::size_t operator()(const NodeId& id) const noexcept {
        return (id.name.empty() ? id.number : std::hash<std::string>()(id.name)) + id.side;
    }
};

/// The ids in a file of nodes or of edges.
struct IdTable {
    /// Each node once, with its index. A file may declare some that no row has.
    std::unordered_map<NodeId, std::size_t, NodeIdHash> nodes;
    /// The index of each row's node, or those of its edge's two ends.
    std::vector<std::size_t> ends;
    /// By row.
    std::vector<std::size_t> lines;
    /// What the header calls the columns of the ids, if there is one.
    std::vector<std::string> column_names;
    /// Whether the file says that its edges hold both ways.
    bool is_symmetric = false;
    /// What was left unread.
    std::vector<std::string> notes;

    std::size_t add_node(NodeId id) { return nodes.try_emplace(std::move(id), nodes.size()).first->second; }
};

} // namespace shoal::harness
