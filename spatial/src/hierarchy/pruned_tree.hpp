#pragma once

// The part of the ChildOf forest that one index needs: its members that have a parent, and their ancestors. Each node
// keeps a flat list of the members below it, so moving it needs no traversal. A node with very many is called wide. It
// keeps no list and relies on its children's, which bounds the memory of a deep chain and lets threads share a large
// subtree.

#include "node_list.hpp"

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <vector>

namespace shoal::detail {

class PrunedTree {
public:
    static constexpr std::size_t longest_list = 128;

    struct alignas(cache_line) Node {
        /// The node's position among its parent's children.
        std::uint32_t place = 0;
        bool is_member = false;
        bool is_wide = false;
        /// `members_below` must be rebuilt, once the lists of `stale_children` children have been.
        bool is_stale = false;
        std::uint32_t stale_children = 0;
        NodeList children;
        /// Parents come before their children.
        NodeList members_below;
    };

    /// A live entity whose parent or membership in the world differs from that in the tree.
    struct Edit {
        Entity entity;
        /// The entity's node, or `not_found` if it has none yet.
        NodeId node;
        /// Its parent in the world, or null for a root.
        Entity parent;
        // The next two are looked up in parallel, ahead of the serial edit. Each is `not_found` if there is no such
        // node.
        NodeId parent_node;
        /// The node of the parent that the entity leaves.
        NodeId left_node;
        bool is_member;
    };

    /// Returns `not_found` if the entity has no node.
    [[nodiscard]] NodeId find(Entity entity) const noexcept {
        const NodeId node = places_.get(entity.index).node;
        return node != not_found && entities_[node] == entity ? node : not_found;
    }
    /// Finds the node of each of a block's entities, and leaves `nodes` empty if none has one. It first tries the nodes
    /// that the block had before, which `nodes` holds on entry, since that saves a cache miss for each.
    void find_all(std::span<const Entity> entities, std::vector<NodeId>& nodes) const;
    /// Null if the node is free.
    [[nodiscard]] Entity entity(NodeId node) const noexcept { return entities_[node]; }
    [[nodiscard]] NodeId parent(NodeId node) const noexcept { return parents_[node]; }
    [[nodiscard]] const Node& operator[](NodeId node) const noexcept { return nodes_[node]; }
    /// Null for a root.
    [[nodiscard]] Entity parent_of(NodeId node) const noexcept {
        return parents_[node] != not_found ? entities_[parents_[node]] : Entity{};
    }
    /// Every id is below this.
    [[nodiscard]] std::size_t id_limit() const noexcept { return nodes_.size(); }
    [[nodiscard]] std::size_t size() const noexcept { return nodes_.size() - free_.size(); }
    [[nodiscard]] std::uint64_t lists_rebuilt() const noexcept { return lists_rebuilt_; }
    [[nodiscard]] std::vector<Entity> members_below(Entity entity) const;

    /// Appends the edits that one block's entities need. `nodes` comes from `find_all`.
    void find_edits(LinkView links, std::span<const Entity> entities, std::span<const NodeId> nodes,
                    const RowMask& members, std::vector<Edit>& edits) const;
    /// Applies the edits, removes the former members in `departed`, and returns the new nodes. Each edit gets its
    /// entity's node, which may have been freed by the end.
    std::vector<NodeId> update(const EntityTable& entities, LinkView links, std::span<const Entity> departed,
                               std::span<Edit> edits, FunctionRef<bool(Entity)> is_member, const LoopRunner& runner);

    /// Returns the nodes in the order in which they are saved, from the top down. Loading needs an empty tree, and
    /// refuses any member that is not among the sorted `members`.
    std::vector<NodeId> serialize(Archive& archive, std::span<const Entity> members);

private:
    struct Place {
        NodeId node = not_found;
    };

    NodeId add_node(Entity entity, bool is_member);
    void detach_all(std::span<Edit> edits, std::vector<NodeId>& added);
    void attach_all(const EntityTable& entities, LinkView links, std::span<const Edit> edits,
                    FunctionRef<bool(Entity)> is_member, std::vector<NodeId>& added);
    [[nodiscard]] NodeId parent_node_of(const Edit& edit) const noexcept;
    [[nodiscard]] bool is_needed(NodeId node) const noexcept {
        return nodes_[node].is_member || !nodes_[node].children.empty();
    }
    /// The node may be `not_found`.
    void prefetch(NodeId node) const noexcept;
    void prefetch_with_entity(NodeId node) const noexcept;
    void detach_each(std::size_t count, const std::invocable<std::size_t> auto& link_of,
                     const std::invocable<std::size_t> auto& edit);
    void set_member(NodeId node, bool is_member);
    void attach(NodeId node, NodeId parent);
    void detach(NodeId node);
    void mark_stale(NodeId node);
    void add_stale(NodeId node);
    void prune(NodeId id);
    void rebuild_lists(const LoopRunner& runner);
    void rebuild_list(Node& node);

    // Moving a subtree reads little else than these two arrays, so they are kept apart from `nodes_`.
    std::vector<Entity> entities_;
    std::vector<NodeId> parents_;
    Buffer<Node> nodes_;
    std::vector<NodeId> free_;
    PagedArray<Place> places_;
    std::vector<NodeId> stale_;
    /// Nodes that may no longer be a member with a parent, or the ancestor of one.
    std::vector<NodeId> prune_candidates_;
    std::uint64_t lists_rebuilt_ = 0;
};

} // namespace shoal::detail
