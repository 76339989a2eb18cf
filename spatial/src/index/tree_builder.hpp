#pragma once

// Builds the k-d tree of an overfull cell.

#include "overfull_cells.hpp"

#include <cstring>

namespace shoal::detail {

inline constexpr std::uint32_t leaf_slots = 32;

inline std::uint32_t leaves_for(std::uint32_t slots) noexcept {
    return static_cast<std::uint32_t>(divide_up(slots, leaf_slots));
}

inline Bounds join(Bounds a, const Bounds& b) noexcept {
    for (std::size_t axis = 0; axis < a.low.size(); ++axis) {
        a.low[axis] = std::min(a.low[axis], b.low[axis]);
        a.high[axis] = std::max(a.high[axis], b.high[axis]);
    }
    return a;
}

/// Splits an overfull cell at the median of its widest axis, again and again.
template <class Real, std::size_t Dim>
class TreeBuilder {
public:
    using Node = OverfullCells::Node;

    struct Item {
        std::array<Real, Dim> point;
        std::uint32_t index;
    };

    /// A node whose slots are set, and its points.
    struct Subtree {
        std::uint32_t node;
        std::span<Item> items;
        /// Whether a node above it is coincident.
        bool is_below_coincident = false;
    };

    TreeBuilder(std::span<Node> nodes, const LayerSlots<Real, Dim>& slots, const Shapes<Real, Dim>& shapes)
        : nodes_(nodes), slots_(slots), shapes_(shapes) {}

    /// Splits a node in two, so that all the leaves of the first child are full.
    [[nodiscard]] std::array<Subtree, 2> split(Subtree tree) const {
        Node& node = nodes_[tree.node];
        const std::uint32_t first_leaves = leaves_for(node.slots.size()) / 2;
        const std::uint32_t count = first_leaves * leaf_slots;
        const std::size_t axis = tree.is_below_coincident ? Dim : widest_axis(tree.items);
        if (axis != Dim) {
            put_lowest_first(tree.items, count, axis);
        }
        node.is_coincident = axis == Dim && !tree.is_below_coincident;
        node.second_child = tree.node + (2 * first_leaves);
        nodes_[tree.node + 1].slots = {node.slots.first, node.slots.first + count};
        nodes_[node.second_child].slots = {node.slots.first + count, node.slots.end};
        return {{{tree.node + 1, tree.items.first(count), axis == Dim},
                 {node.second_child, tree.items.subspan(count), axis == Dim}}};
    }

    void build_whole(Subtree top) const {
        for (std::vector<Subtree> pending{top}; !pending.empty();) {
            const Subtree tree = pending.back();
            pending.pop_back();
            if (tree.items.size() <= leaf_slots) {
                finish_leaf(tree);
            } else {
                std::ranges::copy(split(tree), std::back_inserter(pending));
            }
        }
    }

private:
    /// Estimates the widest axis from a sample of the points. Returns `Dim` if all of them lie in one place.
    static std::size_t widest_axis(std::span<const Item> items) noexcept {
        for (const std::size_t stride : {items.size() / 16, std::size_t{1}}) {
            std::array<Real, Dim> low = items.front().point;
            std::array<Real, Dim> high = low;
            for (std::size_t i = 0; i < items.size(); i += stride) {
                for (std::size_t axis = 0; axis < Dim; ++axis) {
                    low[axis] = std::min(low[axis], items[i].point[axis]);
                    high[axis] = std::max(high[axis], items[i].point[axis]);
                }
            }
            if (low != high) {
                std::ranges::transform(high, low, high.begin(), std::minus{});
                return static_cast<std::size_t>(std::ranges::max_element(high) - high.begin());
            }
        }
        return Dim;
    }

    /// Returns how many are below `limit`, which then come first.
    static std::size_t partition(std::span<Item> items, std::size_t axis, Real limit) noexcept {
        Item* boundary = items.data();
        for (Item& item : items) {
            const bool is_below = item.point[axis] < limit;
            // Items are copied as bytes, or the compiler would move each number by itself.
            Item held;
            std::memcpy(&held, &item, sizeof(Item));
            std::memmove(&item, boundary, sizeof(Item));
            std::memcpy(boundary, &held, sizeof(Item));
            boundary += is_below ? 1 : 0;
        }
        return static_cast<std::size_t>(boundary - items.data());
    }

    /// Does what std::nth_element does, but with no branch per point. It leaves only hard cases to that function.
    static void put_lowest_first(std::span<Item> items, std::size_t count, std::size_t axis) {
        constexpr int most_rounds = 32;
        for (int round = 0; round < most_rounds && count != 0 && count < items.size(); ++round) {
            const Real a = items[items.size() / 4].point[axis];
            const Real b = items[items.size() / 2].point[axis];
            const Real pivot = std::clamp(items[3 * items.size() / 4].point[axis], std::min(a, b), std::max(a, b));
            std::size_t below = partition(items, axis, pivot);
            if (below == 0) {
                below = std::min(count,
                                 partition(items, axis, std::nextafter(pivot, std::numeric_limits<Real>::infinity())));
            }
            items = count < below ? items.first(below) : items.subspan(below);
            count -= count < below ? 0 : below;
        }
        if (count != 0) {
            std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(count), {},
                                     [axis](const Item& item) { return item.point[axis]; });
        }
    }

    void finish_leaf(Subtree leaf) const noexcept {
        Node& node = nodes_[leaf.node];
        node.second_child = 0;
        node.is_coincident = false;
        Bounds bounds{{unbounded, unbounded, unbounded}, {-unbounded, -unbounded, -unbounded}};
        std::uint32_t slot = node.slots.first;
        for (const Item& item : leaf.items) {
            Shape<Real, Dim> shape{item.point};
            if (shapes_.kind != ExtentKind::none) {
                shape.half_sizes = shapes_[item.index].half_sizes;
            }
            bounds = join(bounds, bounds_of(shape));
            slots_.tiles.put(slots_.first_slot + slot, item.point, item.index);
            slots_.order[slot++] = item.index;
        }
        node.bounds = bounds;
    }

    std::span<Node> nodes_;
    LayerSlots<Real, Dim> slots_;
    const Shapes<Real, Dim>& shapes_;
};

} // namespace shoal::detail
