#pragma once

// One index's share of the ChildOf forest: its members that have a parent, and their ancestors. Each node keeps a flat
// list of the members below it, so moving it needs no search. A node with very many is wide: it keeps no list and is
// moved by way of its children's, which bounds the memory of a deep chain and lets threads share a large subtree.

#include <shoal/kernel/detail/storage.hpp>

#include <vector>

namespace shoal::detail {

using NodeId = std::uint32_t;

class PrunedTree {
public:
    static constexpr std::size_t longest_list = 256;

    struct Node {
        /// Null if the node is free.
        Entity entity;
        NodeId parent = not_found;
        /// Among its parent's children.
        std::uint32_t place = 0;
        bool is_member = false;
        bool is_wide = false;
        /// Its list must be made again, after those of this many children.
        bool is_stale = false;
        std::uint32_t stale_children = 0;
        std::vector<NodeId> children;
        /// Parents come before their children.
        std::vector<NodeId> members_below;
    };

    /// `not_found` if it has no node.
    [[nodiscard]] NodeId find(Entity entity) const noexcept {
        const Place place = places_.get(entity.index);
        return place.generation == entity.generation ? place.node : not_found;
    }
    [[nodiscard]] const Node& operator[](NodeId node) const noexcept { return nodes_[node]; }
    /// Null for a root.
    [[nodiscard]] Entity parent_of(NodeId node) const noexcept {
        return nodes_[node].parent != not_found ? nodes_[nodes_[node].parent].entity : Entity{};
    }
    /// Every id is below this.
    [[nodiscard]] std::size_t id_limit() const noexcept { return nodes_.size(); }
    [[nodiscard]] std::size_t size() const noexcept { return nodes_.size() - free_.size(); }
    [[nodiscard]] std::uint64_t lists_rebuilt() const noexcept { return lists_rebuilt_; }
    [[nodiscard]] std::vector<Entity> members_below(Entity entity) const;

    /// `departed` were members. `suspects` are alive, and include all whose parent or membership is not as it is here.
    /// Returns the entities that were given a node.
    std::vector<Entity> update(const Storage& storage, std::span<const Entity> departed,
                               std::span<const Entity> suspects, FunctionRef<bool(Entity)> is_member);

private:
    struct Place {
        NodeId node = not_found;
        std::uint32_t generation = 0;

        friend bool operator==(Place, Place) = default;
    };

    NodeId add_node(Entity entity, bool is_member);
    void set_member(NodeId node, bool is_member);
    void attach(NodeId node, NodeId parent);
    void detach(NodeId node);
    void mark_stale(NodeId node);
    void prune(NodeId node);
    void rebuild_lists();
    void rebuild_list(Node& node);

    std::vector<Node> nodes_;
    std::vector<NodeId> free_;
    PagedArray<Place> places_;
    std::vector<NodeId> stale_;
    /// They may have lost their reason to be.
    std::vector<NodeId> doubtful_;
    std::uint64_t lists_rebuilt_ = 0;
};

/// In the world. Null for a root.
inline Entity parent_of(const LinkTable* links, Entity entity) noexcept {
    const LinkId link = links != nullptr ? links->list_of(entity, as_source).first : not_found;
    return link != not_found ? links->entity(link, as_target) : Entity{};
}

} // namespace shoal::detail
