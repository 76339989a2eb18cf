#pragma once

// One index's share of the ChildOf forest: its members that have a parent, and their ancestors. Each node keeps a flat
// list of the members below it, so moving it needs no search. A node with very many is wide: it keeps no list and is
// moved by way of its children's, which bounds the memory of a deep chain and lets threads share a large subtree.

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
        /// Among its parent's children.
        std::uint32_t place = 0;
        bool is_member = false;
        bool is_wide = false;
        /// Its list must be made again, after those of this many children.
        bool is_stale = false;
        std::uint32_t stale_children = 0;
        NodeList children;
        /// Parents come before their children.
        NodeList members_below;
    };

    /// A living entity whose parent or membership is not as it is here.
    struct Edit {
        Entity entity;
        /// `not_found` if it has none yet.
        NodeId node;
        /// In the world, and null for a root.
        Entity parent;
        // What threads can look up beforehand, to spare the one that edits. Each is `not_found` if there is none.
        NodeId parent_node;
        /// That of the parent which it leaves.
        NodeId left_node;
        bool is_member;
    };

    /// `not_found` if it has no node.
    [[nodiscard]] NodeId find(Entity entity) const noexcept {
        const NodeId node = places_.get(entity.index).node;
        return node != not_found && entities_[node] == entity ? node : not_found;
    }
    /// As `find` for each of a block's entities. Parents and members lie scattered among all entities, so trying the
    /// nodes that the block had before, which `nodes` holds, saves a cache miss for each. It is left empty if none has
    /// a node.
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

    /// Appends those of one block, whose `nodes` are from `find_all`.
    void find_edits(LinkView links, std::span<const Entity> entities, std::span<const NodeId> nodes,
                    const RowMask& members, std::vector<Edit>& edits) const;
    /// `departed` were members. Each edit is given its node, which may then have been freed. Returns the new nodes.
    std::vector<NodeId> update(const EntityTable& entities, LinkView links, std::span<const Entity> departed,
                               std::span<Edit> edits, FunctionRef<bool(Entity)> is_member, const LoopRunner& runner);

    /// Returns the nodes in the order in which they are saved, from the top down. What is loaded into is new, and may
    /// have no members but the sorted `members`.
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
    /// It may be `not_found`.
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

    // Moving a subtree reads little but these two, so they lie apart.
    std::vector<Entity> entities_;
    std::vector<NodeId> parents_;
    Buffer<Node> nodes_;
    std::vector<NodeId> free_;
    PagedArray<Place> places_;
    std::vector<NodeId> stale_;
    /// They may have lost their reason to be.
    std::vector<NodeId> prune_candidates_;
    std::uint64_t lists_rebuilt_ = 0;
};

} // namespace shoal::detail
