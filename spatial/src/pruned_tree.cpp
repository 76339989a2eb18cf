#include <shoal/kernel/detail/read_ahead.hpp>
#include <shoal/spatial/detail/pruned_tree.hpp>

namespace shoal::detail {
namespace {

constexpr std::size_t edit_lead = 16;
constexpr std::size_t lists_per_task = 16;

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

void PrunedTree::prefetch(NodeId node) const noexcept {
    if (node != not_found) {
        fetch_soon(&nodes_[node]);
        fetch_soon(&parents_[node]);
        fetch_soon(&entities_[node]);
    }
}

/// What `detach` reads lies behind three loads in turn, after the node itself.
void PrunedTree::prefetch_siblings(NodeId node, unsigned level) const noexcept {
    const NodeId parent = node != not_found ? parents_[node] : not_found;
    if (parent == not_found || level == 0) {
        prefetch(parent);
    } else if (level == 1) {
        fetch_soon(&nodes_[parent].children[nodes_[node].place]);
        fetch_soon(&nodes_[parent].children.back());
    } else {
        fetch_soon(&nodes_[nodes_[parent].children.back()]);
    }
}

/// Calls `edit(i)` for each, with all fetched that detaching `node_of(i)` would read.
void PrunedTree::edit_each(std::size_t count, const std::invocable<std::size_t> auto& node_of,
                           const std::invocable<std::size_t> auto& edit) {
    const auto fetch = [&](unsigned level) {
        return [&, level](std::size_t i) { prefetch_siblings(node_of(i), level); };
    };
    run_staggered(count, edit_lead, [&](std::size_t i) { prefetch(node_of(i)); }, fetch(0), fetch(1), fetch(2), edit);
}

std::vector<NodeId> PrunedTree::update(const Storage& storage, std::span<const Entity> departed, std::span<Edit> edits,
                                       FunctionRef<bool(Entity)> is_member, const LoopRunner& runner) {
    const auto depart = [&](std::size_t i) {
        if (const NodeId node = find(departed[i]); node != not_found) {
            set_member(node, false);
        }
    };
    run_staggered(
        departed.size(), edit_lead, [&](std::size_t i) { places_.prefetch(departed[i].index); },
        [&](std::size_t i) { prefetch(places_.get(departed[i].index).node); }, depart);
    // All old links go before any new one comes, since the two together may form a loop.
    std::vector<NodeId> added;
    detach_all(edits, added);
    attach_all(storage, edits, is_member, added);
    while (!doubtful_.empty()) {
        const std::vector<NodeId> nodes = std::exchange(doubtful_, {});
        edit_each(nodes.size(), [&](std::size_t i) { return nodes[i]; }, [&](std::size_t i) { prune(nodes[i]); });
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
        if (parent_of(edit.node) != edit.parent) {
            detach(edit.node);
        }
    };
    edit_each(edits.size(), [&](std::size_t i) { return edits[i].node; }, leave);
}

void PrunedTree::attach_all(const Storage& storage, std::span<const Edit> edits, FunctionRef<bool(Entity)> is_member,
                            std::vector<NodeId>& added) {
    const LinkTable* links = storage.relations.find(storage.child_of);
    const auto likely_parent = [&](std::size_t i) { return places_.get(edits[i].parent.index).node; };
    const auto fetch_siblings = [&](std::size_t i) {
        if (const NodeId parent = likely_parent(i); parent != not_found) {
            fetch_soon(nodes_[parent].children.data() + nodes_[parent].children.size());
            prefetch(parents_[parent]);
        }
    };
    const auto join = [&](std::size_t i) {
        NodeId node = edits[i].node;
        if (!edits[i].is_member && nodes_[node].children.empty()) {
            // Its new ancestors would get nodes only to lose them. Should a later edit need it, that makes another.
            places_[edits[i].entity.index] = {};
            doubtful_.push_back(node);
            return;
        }
        for (Entity above = edits[i].parent; above && parents_[node] == not_found;) {
            const NodeId known = find(above);
            const NodeId parent = known != not_found ? known : added.emplace_back(add_node(above, is_member(above)));
            attach(std::exchange(node, parent), parent);
            above = known != not_found ? Entity{} : target_of(links, link_to_parent(links, above));
        }
        if (!edits[i].parent) {
            doubtful_.push_back(edits[i].node);
        }
    };
    run_staggered(
        edits.size(), edit_lead, [&](std::size_t i) { places_.prefetch(edits[i].parent.index); },
        [&](std::size_t i) { prefetch(likely_parent(i)); }, fetch_siblings, join);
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
    prefetch(free_.empty() ? not_found : free_.back());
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

/// In waves from the bottom up: each has the nodes whose children's lists are all done.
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
