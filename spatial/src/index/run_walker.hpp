#pragma once

// The general way through a region, for lookups that cross many rows of cells or meet an overfull cell.

#include "overfull_cells.hpp"

#include <shoal/spatial/detail/index/layer.hpp>
#include <shoal/spatial/detail/index/tile_list.hpp>

namespace shoal::detail {

/// Gives the runs of slots that may hold a region's hits, in stretches that each fit in one `TileList`.
class RunWalker {
public:
    RunWalker(const Layers& layers, const Region& region) noexcept;

    /// Returns the next stretch, which is empty at the end.
    [[nodiscard]] std::span<const SlotRun> next() noexcept;
    /// Hits further than this from the region's box are no longer wanted.
    void narrow(double radius) noexcept { region_.radius = std::min(region_.radius, radius); }

private:
    enum class Stage : std::uint8_t { outliers, ranges, rows };

    struct PendingNode {
        std::uint32_t node;
        double distance;
    };

    /// Returns the squared distance from the region's box to a node's, or NaN if the node can hold no hit.
    [[nodiscard]] double distance_to(const Bounds& bounds) const noexcept;
    [[nodiscard]] bool meets_diagonal(const Bounds& bounds) const noexcept;
    [[nodiscard]] SlotRun next_leaf() noexcept;
    /// Starts on a coincident node's slots of lowest rank. Returns false if it is quicker to test all its slots.
    [[nodiscard]] bool enter_coincident(const OverfullCells::Node& node) noexcept;
    [[nodiscard]] SlotRun next_coincident() noexcept;
    [[nodiscard]] SlotRun next_plain_run() noexcept;
    [[nodiscard]] bool advance() noexcept;
    [[nodiscard]] bool find_ranges() noexcept;

    Region region_;
    BucketRanges ranges_;
    const Layer* layer_;
    const Layer* end_;
    Stage stage_ = Stage::outliers;
    std::uint32_t y_ = 0;
    std::uint32_t z_ = 0;
    /// Runs of whole buckets, which may hold overfull cells.
    std::array<SlotRun, 2> pending_{};
    /// No tree of fewer than 2^32 points is deeper.
    std::array<PendingNode, 32> nodes_;
    std::size_t depth_ = 0;
    /// The overfull cell that `nodes_` belong to.
    const OverfullCells::Cell* cell_ = nullptr;
    /// The slots of a coincident node that are still to be given.
    const std::uint32_t* coincident_ = nullptr;
    std::size_t coincident_count_ = 0;
    /// It starts small, so that a lookup that stops or narrows early has walked little.
    std::uint32_t slots_per_stretch_ = 32;
    std::array<SlotRun, TileList::most_runs> stretch_;
};

} // namespace shoal::detail
