#pragma once

// The world transforms of a pruned tree's nodes. Each is always computed as its parent's times its own local transform,
// so its bits depend on the present transforms alone, and not on what changed.

#include "moved_nodes.hpp"
#include "upkeep/row_mirror.hpp"

#include <shoal/spatial/transform.hpp>

namespace shoal::detail {

template <class Real, std::size_t Dim>
struct PreparedTransform {
    LocalTransform<Real, Dim> transform;
};

/// In two dimensions the cosine and sine are kept, so that moving a subtree takes no trigonometry.
template <class Real>
struct PreparedTransform<Real, 2> {
    LocalTransform<Real, 2> transform;
    Real cosine = 1;
    Real sine = 0;
};

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class Hierarchy {
public:
    using Transform = LocalTransform<Real, Dim>;

    /// Call it after the mirror's update. If `may_be_relinked` is false, only the values of transforms have changed.
    void update(const Storage& storage, const Match& members, const RowMirror<Real>& mirror, BlockTracker& seen,
                bool may_be_relinked, const LoopRunner& runner);

    /// Returns null if the entity has no node, which for a member means that it has no parent.
    [[nodiscard]] const Transform* world_transform(Entity entity) const noexcept {
        const NodeId node = tree_.find(entity);
        return node != not_found ? &frames_[node].world.transform : nullptr;
    }
    /// Overwrites the positions of those of a block's entities that have a node.
    void place_nested(const Archetype& archetype, std::size_t block, std::array<Real, Dim>* positions) const;
    /// Lists the members whose world transforms the last update recomputed.
    [[nodiscard]] std::span<const Entity> placed() const noexcept { return {placed_.data(), placed_.size()}; }
    [[nodiscard]] const PrunedTree& tree() const noexcept { return tree_; }

    /// `members` must be sorted. Loading refuses a tree that has any other member.
    void serialize(Archive& archive, std::span<const Entity> members);

private:
    struct Frame {
        PreparedTransform<Real, Dim> local;
        PreparedTransform<Real, Dim> world;
        /// The last update in which `world` was computed.
        std::uint64_t placed_in = 0;
    };

    /// The members that one task has placed, and the children of its wide nodes, which the next wave will place.
    struct alignas(cache_line) PlacedNodes {
        std::vector<Entity> members;
        std::vector<NodeId> next;
        std::size_t first_member = 0;
        std::size_t first_next = 0;
    };

    struct BlockChanges {
        MovedNodes::Lists moved;
        std::vector<PrunedTree::Edit> edits;
    };

    struct UpdateContext {
        const Storage& storage;
        const Match& members;
        RowView rows;
        LinkView links;
        const RowMirror<Real>& mirror;
        ComponentView transform;
        bool may_be_relinked;
    };

    /// Returns the node of each row of a block, or nothing if no row has one. Threads may ask about different blocks.
    [[nodiscard]] std::span<const NodeId> nodes_in(const Archetype& archetype, std::size_t block) const;
    /// Lists, in storage order, at least those archetypes that hold a member or a node.
    [[nodiscard]] std::vector<const Archetype*> relevant_archetypes(const UpdateContext& context);
    [[nodiscard]] BlockChanges inspect(const UpdateContext& context, BlockTracker& seen, const LoopRunner& runner);
    void inspect_block(const UpdateContext& context, const Archetype& archetype, std::size_t block,
                       BlockChanges& changes);
    void restructure(const UpdateContext& context, BlockChanges& changes, const LoopRunner& runner);
    void read_locals(const UpdateContext& context, std::span<const NodeId> nodes) noexcept;
    void place_tops(std::span<const NodeId> tops, PlacedNodes& placed);
    void place_subtrees(Buffer<NodeId> tops, const LoopRunner& runner);
    /// Places every node of a loaded tree, whose nodes are numbered from the top down.
    void place_all(std::span<const Transform> locals);
    void place(NodeId node) noexcept;
    [[nodiscard]] bool is_placed(NodeId node) const noexcept { return frames_[node].placed_in == round_; }
    void place_below_placed(NodeId node, std::vector<NodeId>& path);

    PrunedTree tree_;
    std::vector<Frame> frames_;
    /// The nodes that each block's rows had when it was last seen, by archetype and block.
    mutable std::vector<std::vector<std::vector<NodeId>>> block_nodes_;
    /// Each archetype's place in storage order. An entry is checked before it is used.
    std::vector<std::uint32_t> ranks_;
    MovedNodes moved_;
    Buffer<Entity> placed_;
    std::uint64_t round_ = 0;
};

} // namespace shoal::detail
