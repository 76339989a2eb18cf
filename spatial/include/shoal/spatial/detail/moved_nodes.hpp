#pragma once

#include <shoal/spatial/detail/pruned_tree.hpp>

namespace shoal::detail {

/// Marks the nodes of a tree that moved in one round, to find those that no other carries.
class MovedNodes {
public:
    void cover(std::size_t id_limit) { motions_.resize(id_limit); }

    /// False if it was marked already. Threads may mark different nodes at once.
    bool mark(NodeId node) noexcept { return std::exchange(motions_[node], Motion::moved) != Motion::moved; }

    /// Of `moved`, which are all the marked ones, those that are not free and have no marked ancestor. It clears the
    /// marks.
    [[nodiscard]] Buffer<NodeId> take_topmost(const PrunedTree& tree, std::span<const NodeId> moved,
                                              const LoopRunner& runner);

private:
    enum class Motion : std::uint8_t { unknown, moved, carried, still };

    void add_deep_tops(const PrunedTree& tree, std::span<const NodeId> moved, Buffer<NodeId>& tops);

    std::vector<Motion> motions_;
};

} // namespace shoal::detail
