#include <shoal/spatial/detail/pruned_tree.hpp>

namespace shoal::detail {
namespace {

LinkId link_to_parent(const LinkTable* links, Entity entity) noexcept {
    return links != nullptr ? links->list_of(entity, as_source).first : not_found;
}
Entity target_of(const LinkTable* links, LinkId link) noexcept {
    return link != not_found ? links->entity(link, as_target) : Entity{};
}

} // namespace

void PrunedTree::find_edits(const Storage& storage, std::span<const Entity> entities, std::span<const NodeId> nodes,
                            const RowMask& members, std::vector<Edit>& edits) const {
    const LinkTable* links = storage.relations.find(storage.child_of);
    RowMask concerned = members;
    for (std::size_t row = 0; row < nodes.size(); ++row) {
        if (nodes[row] != not_found) {
            concerned.add(row);
        }
    }
    // Each step has a short loop of its own, so that its cache misses overlap.
    std::array<LinkId, block_rows> parent_links;
    std::array<Entity, block_rows> parents;
    concerned.for_each([&](std::size_t row) { parent_links[row] = link_to_parent(links, entities[row]); });
    concerned.for_each([&](std::size_t row) { parents[row] = target_of(links, parent_links[row]); });
    concerned.for_each([&](std::size_t row) {
        const NodeId node = nodes.empty() ? not_found : nodes[row];
        if (node == not_found ? static_cast<bool>(parents[row])
                              : parents[row] != parent_of(node) || members.has(row) != nodes_[node].is_member) {
            edits.push_back({entities[row], node, parents[row], members.has(row)});
        }
    });
}

std::vector<NodeId> PrunedTree::update(const Storage& storage, std::span<const Entity> departed, std::span<Edit> edits,
                                       FunctionRef<bool(Entity)> is_member) {
    for (const Entity entity : departed) {
        if (const NodeId node = find(entity); node != not_found) {
            set_member(node, false);
        }
    }
    // All old links go before any new one comes, since the two together may form a loop.
    std::vector<NodeId> added;
    for (Edit& edit : edits) {
        if (edit.node == not_found) {
            edit.node = added.emplace_back(add_node(edit.entity, edit.is_member));
        }
        set_member(edit.node, edit.is_member);
        if (parent_of(edit.node) != edit.parent) {
            detach(edit.node);
        }
    }
    const LinkTable* links = storage.relations.find(storage.child_of);
    for (const Edit& edit : edits) {
        NodeId node = edit.node;
        for (Entity above = edit.parent; above && parents_[node] == not_found;) {
            const NodeId known = find(above);
            const NodeId parent = known != not_found ? known : added.emplace_back(add_node(above, is_member(above)));
            attach(std::exchange(node, parent), parent);
            above = known != not_found ? Entity{} : target_of(links, link_to_parent(links, above));
        }
        if (!edit.parent) {
            doubtful_.push_back(edit.node);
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

void PrunedTree::find_all(std::span<const Entity> entities, std::vector<NodeId>& nodes) const {
    if (nodes.empty() && std::ranges::all_of(entities, [this](Entity entity) { return find(entity) == not_found; })) {
        return;
    }
    nodes.resize(entities.size(), not_found);
    for (std::size_t row = 0; row < entities.size(); ++row) {
        if (nodes[row] == not_found || entities_[nodes[row]] != entities[row]) {
            nodes[row] = find(entities[row]);
        }
    }
}

NodeId PrunedTree::add_node(Entity entity, bool is_member) {
    if (free_.empty()) {
        free_.push_back(static_cast<NodeId>(nodes_.size()));
        nodes_.emplace_back();
        entities_.emplace_back();
        parents_.push_back(not_found);
    }
    const NodeId node = free_.back();
    free_.pop_back();
    places_.reserve(entity.index);
    places_[entity.index] = {node};
    entities_[node] = entity;
    nodes_[node].is_member = is_member;
    return node;
}

void PrunedTree::set_member(NodeId node, bool is_member) {
    if (std::exchange(nodes_[node].is_member, is_member) != is_member) {
        mark_stale(parents_[node]);
        doubtful_.push_back(node);
    }
}

void PrunedTree::attach(NodeId node, NodeId parent) {
    parents_[node] = parent;
    nodes_[node].place = static_cast<std::uint32_t>(nodes_[parent].children.size());
    nodes_[parent].children.push_back(node);
    mark_stale(parent);
}

void PrunedTree::detach(NodeId node) {
    const NodeId parent = std::exchange(parents_[node], not_found);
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
    for (; node != not_found && !nodes_[node].is_stale; node = parents_[node]) {
        nodes_[node].is_stale = true;
        stale_.push_back(node);
    }
}

void PrunedTree::prune(NodeId id) {
    Node& node = nodes_[id];
    if (!entities_[id] || !node.children.empty() || (node.is_member && parents_[id] != not_found)) {
        return;
    }
    detach(id);
    // A new entity may have taken a dead one's index.
    if (find(entities_[id]) == id) {
        places_[entities_[id].index] = {};
    }
    entities_[id] = {};
    node = {};
    free_.push_back(id);
}

void PrunedTree::rebuild_lists() {
    std::erase_if(stale_, [this](NodeId node) { return !entities_[node]; });
    for (const NodeId node : stale_) {
        if (const NodeId parent = parents_[node]; parent != not_found) {
            ++nodes_[parent].stale_children;
        }
    }
    for (const NodeId start : stale_) {
        for (NodeId id = start; id != not_found && nodes_[id].is_stale && nodes_[id].stale_children == 0;) {
            rebuild_list(nodes_[id]);
            id = parents_[id];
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
    node.is_wide = false;
    std::size_t count = 0;
    for (std::size_t i = 0; i < node.children.size() && !node.is_wide; ++i) {
        const Node& child = nodes_[node.children[i]];
        count += (child.is_member ? 1 : 0) + child.members_below.size();
        node.is_wide = child.is_wide || count > longest_list;
    }
    if (node.is_wide) {
        node.members_below = std::vector<NodeId>();
        return;
    }
    node.members_below.resize(count);
    auto next = node.members_below.begin();
    for (const NodeId child : node.children) {
        if (nodes_[child].is_member) {
            *next++ = child;
        }
        next = std::ranges::copy(nodes_[child].members_below, next).out;
    }
}

std::vector<Entity> PrunedTree::members_below(Entity entity) const {
    std::vector<Entity> members;
    const NodeId top = find(entity);
    for (std::vector<NodeId> pending(top != not_found ? 1 : 0, top); !pending.empty();) {
        const NodeId id = pending.back();
        const Node& node = nodes_[id];
        pending.pop_back();
        if (node.is_member && id != top) {
            members.push_back(entities_[id]);
        }
        for (const NodeId member : node.members_below) {
            members.push_back(entities_[member]);
        }
        if (node.is_wide) {
            pending.insert(pending.end(), node.children.rbegin(), node.children.rend());
        }
    }
    return members;
}

} // namespace shoal::detail
