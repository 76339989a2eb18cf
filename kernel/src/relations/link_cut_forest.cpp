#include "link_cut_forest.hpp"

namespace shoal::detail {

void LinkCutForest::link(std::uint32_t child, std::uint32_t parent) noexcept {
    expose(child);
    expose(parent);
    nodes_[child].parent = parent;
}

void LinkCutForest::cut(std::uint32_t child) noexcept {
    expose(child);
    if (const std::uint32_t above = std::exchange(nodes_[child].children[shallower], not_found); above != not_found) {
        nodes_[above].parent = not_found;
    }
}

bool LinkCutForest::is_ancestor(std::uint32_t ancestor, std::uint32_t node) noexcept {
    expose(ancestor);
    return expose(node) == ancestor;
}

bool LinkCutForest::is_top(std::uint32_t node) noexcept {
    const std::uint32_t parent = nodes_[node].parent;
    return parent == not_found || nodes_[parent].children[side_of(node)] != node;
}

LinkCutForest::Side LinkCutForest::side_of(std::uint32_t node) noexcept {
    return nodes_[nodes_[node].parent].children[deeper] == node ? deeper : shallower;
}

void LinkCutForest::rotate(std::uint32_t node) noexcept {
    const std::uint32_t parent = nodes_[node].parent;
    const Side side = side_of(node);
    if (!is_top(parent)) {
        nodes_[nodes_[parent].parent].children[side_of(parent)] = node;
    }
    nodes_[node].parent = std::exchange(nodes_[parent].parent, node);
    const std::uint32_t between = std::exchange(nodes_[node].children[side == deeper ? shallower : deeper], parent);
    nodes_[parent].children[side] = between;
    if (between != not_found) {
        nodes_[between].parent = parent;
    }
}

void LinkCutForest::splay(std::uint32_t node) noexcept {
    while (!is_top(node)) {
        if (const std::uint32_t parent = nodes_[node].parent; !is_top(parent)) {
            rotate(side_of(node) == side_of(parent) ? parent : node);
        }
        rotate(node);
    }
}

std::uint32_t LinkCutForest::expose(std::uint32_t node) noexcept {
    std::uint32_t below = not_found;
    for (std::uint32_t at = node; at != not_found; at = nodes_[at].parent) {
        splay(at);
        nodes_[at].children[deeper] = std::exchange(below, at);
    }
    splay(node);
    return below;
}

} // namespace shoal::detail
