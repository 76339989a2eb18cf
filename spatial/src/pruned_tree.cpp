#include <shoal/spatial/detail/pruned_tree.hpp>

namespace shoal::detail {

std::vector<Entity> PrunedTree::update(const Storage& storage, std::span<const Entity> departed,
                                       std::span<const Entity> suspects, FunctionRef<bool(Entity)> is_member) {
    const LinkTable* links = storage.relations.find(storage.child_of);
    for (const Entity entity : departed) {
        if (const NodeId node = find(entity); node != not_found) {
            set_member(node, false);
        }
    }
    // All old links go before any new one comes, since the two together may form a loop.
    for (const Entity entity : suspects) {
        if (const NodeId node = find(entity); node != not_found) {
            set_member(node, is_member(entity));
            if (parent_of(node) != detail::parent_of(links, entity)) {
                detach(node);
            }
        }
    }
    std::vector<Entity> added;
    const auto node_for = [&](Entity entity) {
        const NodeId node = find(entity);
        return node != not_found ? node : add_node(added.emplace_back(entity), is_member(entity));
    };
    for (const Entity entity : suspects) {
        for (NodeId node = node_for(entity); nodes_[node].parent == not_found; node = nodes_[node].parent) {
            const Entity parent = detail::parent_of(links, nodes_[node].entity);
            if (!parent) {
                doubtful_.push_back(node);
                break;
            }
            attach(node, node_for(parent));
        }
    }
    while (!doubtful_.empty()) {
        const NodeId node = doubtful_.back();
        doubtful_.pop_back();
        prune(node);
    }
    rebuild_lists();
    return added;
}

NodeId PrunedTree::add_node(Entity entity, bool is_member) {
    if (free_.empty()) {
        free_.push_back(static_cast<NodeId>(nodes_.size()));
        nodes_.emplace_back();
    }
    const NodeId node = free_.back();
    free_.pop_back();
    places_.reserve(entity.index);
    places_[entity.index] = {node, entity.generation};
    nodes_[node].entity = entity;
    nodes_[node].is_member = is_member;
    return node;
}

void PrunedTree::set_member(NodeId node, bool is_member) {
    if (std::exchange(nodes_[node].is_member, is_member) != is_member) {
        mark_stale(nodes_[node].parent);
        doubtful_.push_back(node);
    }
}

void PrunedTree::attach(NodeId node, NodeId parent) {
    nodes_[node].parent = parent;
    nodes_[node].place = static_cast<std::uint32_t>(nodes_[parent].children.size());
    nodes_[parent].children.push_back(node);
    mark_stale(parent);
}

void PrunedTree::detach(NodeId node) {
    const NodeId parent = std::exchange(nodes_[node].parent, not_found);
    if (parent == not_found) {
        return;
    }
    std::vector<NodeId>& siblings = nodes_[parent].children;
    siblings[nodes_[node].place] = siblings.back();
    nodes_[siblings.back()].place = nodes_[node].place;
    siblings.pop_back();
    mark_stale(parent);
    if (siblings.empty()) {
        doubtful_.push_back(parent);
    }
}

/// All above a stale node are stale, so many edits under one ancestor climb to it once.
void PrunedTree::mark_stale(NodeId node) {
    for (; node != not_found && !nodes_[node].is_stale; node = nodes_[node].parent) {
        nodes_[node].is_stale = true;
        stale_.push_back(node);
    }
}

void PrunedTree::prune(NodeId id) {
    Node& node = nodes_[id];
    if (!node.entity || !node.children.empty() || (node.is_member && node.parent != not_found)) {
        return;
    }
    detach(id);
    // A new entity may have taken a dead one's index.
    if (find(node.entity) == id) {
        places_[node.entity.index] = {};
    }
    node = {};
    free_.push_back(id);
}

void PrunedTree::rebuild_lists() {
    std::erase_if(stale_, [this](NodeId node) { return !nodes_[node].entity; });
    for (const NodeId node : stale_) {
        if (const NodeId parent = nodes_[node].parent; parent != not_found) {
            ++nodes_[parent].stale_children;
        }
    }
    for (const NodeId start : stale_) {
        for (NodeId id = start; id != not_found && nodes_[id].is_stale && nodes_[id].stale_children == 0;) {
            rebuild_list(nodes_[id]);
            id = nodes_[id].parent;
            if (id != not_found) {
                --nodes_[id].stale_children;
            }
        }
    }
    stale_.clear();
}

void PrunedTree::rebuild_list(Node& node) {
    ++lists_rebuilt_;
    node.is_stale = false;
    node.is_wide = node.children.size() > longest_list;
    node.members_below.clear();
    for (std::size_t i = 0; i < node.children.size() && !node.is_wide; ++i) {
        const Node& child = nodes_[node.children[i]];
        if (child.is_member) {
            node.members_below.push_back(node.children[i]);
        }
        node.members_below.insert(node.members_below.end(), child.members_below.begin(), child.members_below.end());
        node.is_wide = child.is_wide || node.members_below.size() > longest_list;
    }
    if (node.is_wide) {
        node.members_below = std::vector<NodeId>();
    }
}

std::vector<Entity> PrunedTree::members_below(Entity entity) const {
    std::vector<Entity> members;
    const NodeId top = find(entity);
    for (std::vector<NodeId> pending(top != not_found ? 1 : 0, top); !pending.empty();) {
        const Node& node = nodes_[pending.back()];
        pending.pop_back();
        if (node.is_member && node.entity != entity) {
            members.push_back(node.entity);
        }
        for (const NodeId member : node.members_below) {
            members.push_back(nodes_[member].entity);
        }
        if (node.is_wide) {
            pending.insert(pending.end(), node.children.rbegin(), node.children.rend());
        }
    }
    return members;
}

} // namespace shoal::detail
