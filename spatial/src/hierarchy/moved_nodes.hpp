#pragma once

#include "pruned_tree.hpp"

namespace shoal::detail {

/// Marks the nodes of a tree that moved in one round, to find those that no other carries.
class MovedNodes {
public:
    /// Each list is one task's work.
    using Lists = std::vector<std::vector<NodeId>>;

    void cover(std::size_t id_limit);

    /// Marks it and adds it to `moved`, unless it is marked already. Threads may add different nodes to their own
    /// lists.
    void add(NodeId node, Lists& moved) {
        if (std::exchange(motions_[node], Motion::moved) != Motion::moved) {
            if (moved.empty() || moved.back().size() == longest_list) [[unlikely]] {
                start_list(moved);
            }
            moved.back().push_back(node);
        }
    }

    /// Of `moved`, which are all the marked ones, those that are not free and have no marked ancestor. It clears the
    /// marks.
    [[nodiscard]] Buffer<NodeId> take_topmost(const PrunedTree& tree, const Lists& moved, const LoopRunner& runner);

private:
    static constexpr std::size_t longest_list = 1024;

    enum class Motion : std::uint8_t { unknown, moved, carried, still };

    static void start_list(Lists& moved);
    void add_deep_tops(const PrunedTree& tree, std::span<const NodeId> moved, Buffer<NodeId>& tops);

    std::vector<Motion> motions_;
};

} // namespace shoal::detail
