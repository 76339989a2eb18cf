// Builds and reads each node's flat list of the members below it.

#include "pruned_tree.hpp"

namespace shoal::detail {
namespace {

constexpr std::size_t lists_per_task = 16;

} // namespace

/// Works in waves from the bottom up. Each wave takes the nodes whose children's lists are all done.
void PrunedTree::rebuild_lists(const LoopRunner& runner) {
    std::erase_if(stale_, [this](NodeId node) { return !entities_[node]; });
    for (const NodeId node : stale_) {
        if (const NodeId parent = parents_[node]; parent != not_found) {
            ++nodes_[parent].stale_children;
        }
    }
    lists_rebuilt_ += stale_.size();
    std::erase_if(stale_, [this](NodeId node) { return nodes_[node].stale_children != 0; });
    for (std::size_t first = 0; first < stale_.size();) {
        const std::size_t end = stale_.size();
        run_in_pieces(runner, end - first, lists_per_task, [&](std::size_t from, std::size_t to) {
            for (const NodeId node : std::span(stale_).subspan(first + from, to - from)) {
                rebuild_list(nodes_[node]);
            }
        });
        for (; first < end; ++first) {
            if (const NodeId parent = parents_[stale_[first]];
                parent != not_found && --nodes_[parent].stale_children == 0) {
                stale_.push_back(parent);
            }
        }
    }
    stale_.clear();
}

void PrunedTree::rebuild_list(Node& node) {
    node.is_stale = false;
    node.is_wide = false;
    std::size_t count = 0;
    for (std::size_t i = 0; i < node.children.size() && !node.is_wide; ++i) {
        const Node& child = nodes_[node.children[i]];
        count += (child.is_member ? 1 : 0) + child.members_below.size();
        node.is_wide = child.is_wide || count > longest_list;
    }
    if (node.is_wide) {
        node.members_below = {};
        return;
    }
    node.members_below.resize_for_overwrite(count);
    NodeId* next = node.members_below.begin();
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
            pending.insert(pending.end(), std::reverse_iterator(node.children.end()),
                           std::reverse_iterator(node.children.begin()));
        }
    }
    return members;
}

} // namespace shoal::detail
