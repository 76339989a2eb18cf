#pragma once

// A bucket with too many points to test one after another is a crowd. Its slots are put in the order of a k-d tree, so
// that each node is a run of slots with a bounding box. That serves any distribution at any scale.

#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/spatial/detail/shapes.hpp>
#include <shoal/spatial/detail/tiles.hpp>

#include <vector>

namespace shoal::detail {

struct SlotRun {
    std::uint32_t first;
    std::uint32_t end;

    [[nodiscard]] std::uint32_t size() const noexcept { return end - first; }
};

/// What a tree reorders. Its slots count from `first_slot`.
template <class Real, std::size_t Dim>
struct LayerSlots {
    /// Each slot's index among the shapes.
    std::span<std::uint32_t> order;
    Tiles<Real, Dim> tiles;
    std::uint32_t first_slot;
};

class CrowdTrees {
public:
    /// A bucket with more than this is a crowd.
    static constexpr std::uint32_t most_plain_slots = 384;

    struct Node {
        /// Of its points' extents.
        Bounds bounds;
        SlotRun slots;
        /// The first child is the next node. 0 for a leaf.
        std::uint32_t second_child;
    };

    /// Reorders each of the runs `crowds`.
    template <class Real, std::size_t Dim>
    void build(std::span<const SlotRun> crowds, const LayerSlots<Real, Dim>& slots, const Shapes<Real, Dim>& shapes,
               const LoopRunner& runner);

    [[nodiscard]] const Node& operator[](std::uint32_t node) const noexcept { return nodes_[node]; }
    /// The root of the first crowd that starts in `run`, or `not_found`.
    [[nodiscard]] std::uint32_t first_root_in(SlotRun run) const noexcept;

private:
    Buffer<Node> nodes_;
    /// In order of their slots.
    std::vector<std::uint32_t> roots_;
};

} // namespace shoal::detail
