#pragma once

// A cell with too many points to test one after another is overfull. Its slots are put in the order of a k-d tree, so
// that each node is a run of slots with a bounding box. That serves any distribution at any scale. A node whose points
// all lie in exactly one place is called coincident. No box can separate those points, so their slots are also listed
// by rank, which is what breaks ties between the nearest.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/spatial/detail/index/layer.hpp>
#include <shoal/spatial/detail/index/shapes.hpp>
#include <shoal/spatial/detail/index/tiles.hpp>

#include <vector>

namespace shoal::detail {

/// The parts of a layer that building a tree reorders. Slots count from `first_slot`.
template <class Real, std::size_t Dim>
struct LayerSlots {
    /// Each slot's index among the shapes.
    std::span<std::uint32_t> order;
    Tiles<Real, Dim> tiles;
    std::uint32_t first_slot;
};

class OverfullCells {
public:
    struct Node {
        /// The box around its points and their extents.
        Bounds bounds;
        SlotRun slots;
        /// The first child is the next node. This is 0 for a leaf.
        std::uint32_t second_child;
        /// Set only for the topmost node of a set of coincident points, and never for a leaf.
        bool is_coincident;
    };

    struct Cell {
        std::uint32_t root;
        SlotRun slots;
        /// How many of its slots have been erased since the last `compact_coincident`.
        std::uint32_t erasures = 0;
        /// Each coincident node's slots in order of rank, at that node's offset in the cell. It is empty if there is no
        /// such node.
        std::vector<std::uint32_t> by_rank{}; // NOLINT(readability-redundant-member-init): it may be left out.
    };

    /// Builds a tree over each of the runs in `cells`, and reorders their slots.
    template <class Real, std::size_t Dim>
    void build(std::span<const SlotRun> cells, const LayerSlots<Real, Dim>& slots, const Shapes<Real, Dim>& shapes,
               const LoopRunner& runner);

    [[nodiscard]] const Node& operator[](std::uint32_t node) const noexcept { return nodes_[node]; }
    /// Returns the first overfull cell that starts in `run`, or null.
    [[nodiscard]] const Cell* first_cell_in(SlotRun run) const noexcept;

    /// Returns enough of a coincident node's slots to include the `count` of lowest rank that are not erased.
    [[nodiscard]] static std::span<const std::uint32_t> lowest_ranks(const Cell& cell, const Node& set,
                                                                     std::size_t count) noexcept;
    void note_erasure(std::uint32_t slot) noexcept;
    /// Moves erased slots to the end of the lists by rank, in the cells that have enough of them to slow lookups.
    void compact_coincident(FunctionRef<bool(std::uint32_t)> is_erased);

private:
    /// Calls `visit` with each coincident node's part of `by_rank`, and its first slot.
    void for_each_coincident(Cell& cell, FunctionRef<void(std::span<std::uint32_t>, std::uint32_t)> visit) const;

    Buffer<Node> nodes_;
    /// The overfull cells, in the order of their slots.
    std::vector<Cell> cells_;
};

} // namespace shoal::detail
