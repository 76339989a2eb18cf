#include "pruned_tree.hpp"

#include <shoal/kernel/detail/iteration/read_ahead.hpp>

namespace shoal::detail {
namespace {

/// A stage that only fetches takes a few nanoseconds, so it needs a long lead to outlast a wait for memory.
constexpr std::size_t edit_lead = 256;
/// No more nodes are prefetched at once, so that they stay in the cache until they are used.
constexpr std::size_t most_fetched_nodes = 1024;

} // namespace

void PrunedTree::find_edits(LinkView links, std::span<const Entity> entities, std::span<const NodeId> nodes,
                            const RowMask& members, std::vector<Edit>& edits) const {
    RowMask concerned = members;
    for (std::size_t row = 0; row < nodes.size(); ++row) {
        if (nodes[row] != not_found) {
            concerned.add(row);
        }
    }
    // Each step has a short loop of its own, so that its cache misses overlap.
    std::array<LinkId, block_rows> parent_links;
    std::array<Entity, block_rows> parents;
    concerned.for_each([&](std::size_t row) { parent_links[row] = links.list_of(entities[row], as_source).first; });
    concerned.for_each([&](std::size_t row) {
        parents[row] = parent_links[row] != not_found ? links.entity(parent_links[row], as_target) : Entity{};
    });
    concerned.for_each([&](std::size_t row) {
        const NodeId node = nodes.empty() ? not_found : nodes[row];
        const bool is_moved = parents[row] != (node != not_found ? parent_of(node) : Entity{});
        if (is_moved || (node != not_found && members.has(row) != nodes_[node].is_member)) {
            edits.push_back({entities[row], node, parents[row], parents[row] ? find(parents[row]) : not_found,
                             is_moved && node != not_found ? parents_[node] : not_found, members.has(row)});
        }
    });
}

void PrunedTree::prefetch(NodeId node) const noexcept {
    if (node != not_found) {
        fetch_soon(&nodes_[node]);
        fetch_soon(&parents_[node]);
    }
}

void PrunedTree::prefetch_with_entity(NodeId node) const noexcept {
    if (node != not_found) {
        prefetch(node);
        fetch_soon(&entities_[node]);
    }
}

/// Calls `edit(i)` for each i, after prefetching what it takes to detach the node and parent that `link_of(i)` returns.
void PrunedTree::detach_each(std::size_t count, const std::invocable<std::size_t> auto& link_of,
                             const std::invocable<std::size_t> auto& edit) {
    const auto fetch_ends = [&](std::size_t i) {
        const auto [node, parent] = link_of(i);
        prefetch(node);
        prefetch(parent);
    };
    const auto fetch_siblings = [&](std::size_t i) {
        if (const auto [node, parent] = link_of(i); parent != not_found) {
            fetch_soon(nodes_[parent].children.begin() + nodes_[node].place);
            fetch_soon(&nodes_[parent].children.back());
            prefetch(parents_[parent]);
        }
    };
    const auto fetch_last_sibling = [&](std::size_t i) {
        if (const auto [node, parent] = link_of(i); parent != not_found) {
            fetch_soon(&nodes_[nodes_[parent].children.back()]);
        }
    };
    run_staggered(count, edit_lead, fetch_ends, fetch_siblings, fetch_last_sibling, edit);
}

std::vector<NodeId> PrunedTree::update(const EntityTable& entities, LinkView links, std::span<const Entity> departed,
                                       std::span<Edit> edits, FunctionRef<bool(Entity)> is_member,
                                       const LoopRunner& runner) {
    const auto depart = [&](std::size_t i) {
        if (const NodeId node = find(departed[i]); node != not_found) {
            set_member(node, false);
        }
    };
    run_staggered(
        departed.size(), edit_lead, [&](std::size_t i) { places_.prefetch(departed[i].index); },
        [&](std::size_t i) { prefetch_with_entity(places_.get(departed[i].index).node); }, depart);
    // All old links go before any new one comes, since the two together may form a loop.
    std::vector<NodeId> added;
    detach_all(edits, added);
    attach_all(entities, links, edits, is_member, added);
    while (!prune_candidates_.empty()) {
        const std::vector<NodeId> nodes = std::exchange(prune_candidates_, {});
        detach_each(
            nodes.size(), [&](std::size_t i) { return std::pair(nodes[i], parents_[nodes[i]]); },
            [&](std::size_t i) { prune(nodes[i]); });
    }
    rebuild_lists(runner);
    return added;
}

void PrunedTree::detach_all(std::span<Edit> edits, std::vector<NodeId>& added) {
    const auto leave = [&](std::size_t i) {
        Edit& edit = edits[i];
        if (edit.node == not_found) {
            edit.node = added.emplace_back(add_node(edit.entity, edit.is_member));
        }
        set_member(edit.node, edit.is_member);
        if (edit.left_node != not_found) {
            detach(edit.node);
        }
    };
    for (std::size_t fresh = 0; const Edit& edit : edits) {
        if (edit.node == not_found && fresh < std::min(free_.size(), most_fetched_nodes)) {
            places_.prefetch(edit.entity.index);
            prefetch_with_entity(free_[free_.size() - ++fresh]);
        }
    }
    detach_each(edits.size(), [&](std::size_t i) { return std::pair(edits[i].node, edits[i].left_node); }, leave);
}

void PrunedTree::attach_all(const EntityTable& entities, LinkView links, std::span<const Edit> edits,
                            FunctionRef<bool(Entity)> is_member, std::vector<NodeId>& added) {
    const auto fetch_ends = [&](std::size_t i) {
        prefetch(edits[i].node);
        if (edits[i].parent_node != not_found) {
            prefetch(edits[i].parent_node);
        } else {
            places_.prefetch(edits[i].parent.index);
            entities.prefetch(edits[i].parent);
        }
    };
    const auto fetch_siblings = [&](std::size_t i) {
        if (const NodeId parent = edits[i].parent_node; parent != not_found) {
            fetch_soon(nodes_[parent].children.end());
            prefetch(parents_[parent]);
        }
    };
    const auto join = [&](std::size_t i) {
        NodeId node = edits[i].node;
        if (!is_needed(node)) {
            // The node is about to be pruned, so its new ancestors need no nodes. If a later edit needs it, that makes
            // another.
            places_[edits[i].entity.index] = {};
            prune_candidates_.push_back(node);
            return;
        }
        for (Entity above = edits[i].parent; above && parents_[node] == not_found;) {
            const NodeId known = node == edits[i].node ? parent_node_of(edits[i]) : find(above);
            const NodeId parent = known != not_found ? known : added.emplace_back(add_node(above, is_member(above)));
            attach(std::exchange(node, parent), parent);
            above = known != not_found ? Entity{} : links.first_target(above);
        }
        if (!edits[i].parent) {
            prune_candidates_.push_back(edits[i].node);
        }
    };
    run_staggered(edits.size(), edit_lead, fetch_ends, fetch_siblings, join);
}

/// Since the edit was found, its parent may have gained a node, or given up one that nothing needed.
NodeId PrunedTree::parent_node_of(const Edit& edit) const noexcept {
    return edit.parent_node != not_found && is_needed(edit.parent_node) ? edit.parent_node : find(edit.parent);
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
    prefetch_with_entity(free_.empty() ? not_found : free_.back());
    places_.reserve(entity.index);
    places_[entity.index] = {node};
    entities_[node] = entity;
    nodes_[node].is_member = is_member;
    return node;
}

void PrunedTree::set_member(NodeId node, bool is_member) {
    if (std::exchange(nodes_[node].is_member, is_member) != is_member) {
        mark_stale(parents_[node]);
        prune_candidates_.push_back(node);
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
    NodeList& siblings = nodes_[parent].children;
    nodes_[siblings.back()].place = nodes_[node].place;
    siblings.erase(nodes_[node].place);
    mark_stale(parent);
    if (siblings.empty()) {
        prune_candidates_.push_back(parent);
    }
}

/// The ancestors of a stale node are stale too, so many edits under one ancestor climb to it only once.
inline void PrunedTree::mark_stale(NodeId node) {
    for (; node != not_found && !nodes_[node].is_stale; node = parents_[node]) {
        add_stale(node);
    }
}

[[gnu::noinline]] void PrunedTree::add_stale(NodeId node) {
    stale_.push_back(node);
    nodes_[node].is_stale = true;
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

} // namespace shoal::detail
