#pragma once

// Marks the nodes that moved in one update, and finds the topmost of them. Placing the subtrees of those places every
// node that has moved exactly once.

#include "pruned_tree.hpp"

namespace shoal::detail {

/// Holds one mark per node, which is cleared between updates.
class MovedNodes {
public:
    /// Each list is the input of one parallel task.
    using Lists = std::vector<std::vector<NodeId>>;

    void cover(std::size_t id_limit);

    /// Marks a node and adds it to `moved`, unless it is marked already. Threads may add different nodes to their own
    /// lists.
    void add(NodeId node, Lists& moved) {
        if (std::exchange(motions_[node], Motion::moved) != Motion::moved) {
            if (moved.empty() || moved.back().size() == longest_list) [[unlikely]] {
                start_list(moved);
            }
            moved.back().push_back(node);
        }
    }

    /// Returns the live marked nodes that have no marked ancestor, and clears the marks. `moved` must list all marked
    /// nodes.
    [[nodiscard]] Buffer<NodeId> take_topmost(const PrunedTree& tree, const Lists& moved, const LoopRunner& runner);

private:
    static constexpr std::size_t longest_list = 1024;

    enum class Motion : std::uint8_t { unknown, moved, carried, still };

    static void start_list(Lists& moved);
    void add_deep_tops(const PrunedTree& tree, std::span<const NodeId> moved, Buffer<NodeId>& tops);

    std::vector<Motion> motions_;
};

} // namespace shoal::detail
