#pragma once

// The index that finds loops in an exclusive relation, whose links form a forest.

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>

#include <array>

namespace shoal::detail {

/// Sleator and Tarjan's link-cut trees, over entity indices. Each tree is cut into paths, and each path is a splay tree
/// ordered by depth, so every call takes amortised logarithmic time at any depth.
class LinkCutForest {
public:
    /// It must be called before any other function is given that index.
    void reserve(std::uint32_t node) { nodes_.reserve(node); }

    /// `child` must be a root, and not the root of `parent`.
    void link(std::uint32_t child, std::uint32_t parent) noexcept;
    /// Detaches a node from its parent, if it has one.
    void cut(std::uint32_t child) noexcept;
    /// A node counts as its own ancestor.
    [[nodiscard]] bool is_ancestor(std::uint32_t ancestor, std::uint32_t node) noexcept;

private:
    enum Side : std::uint8_t { shallower, deeper };

    struct Node {
        /// The parent in the splay tree. For the top of a splay tree, it is the node from which its path hangs.
        std::uint32_t parent = not_found;
        /// The children in the splay tree, by `Side`.
        std::array<std::uint32_t, 2> children{not_found, not_found};
    };

    [[nodiscard]] bool is_top(std::uint32_t node) noexcept;
    [[nodiscard]] Side side_of(std::uint32_t node) noexcept;
    void rotate(std::uint32_t node) noexcept;
    void splay(std::uint32_t node) noexcept;
    /// Makes the way from its root to `node` one path, with `node` at the top of its splay tree. Returns the deepest
    /// node that this way shares with the root's previous path.
    std::uint32_t expose(std::uint32_t node) noexcept;

    PagedArray<Node> nodes_;
};

} // namespace shoal::detail
