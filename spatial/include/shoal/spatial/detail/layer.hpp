#pragma once

#include <shoal/kernel/detail/bucket_sort.hpp>
#include <shoal/spatial/detail/crowd_trees.hpp>
#include <shoal/spatial/detail/grid.hpp>

namespace shoal::detail {

/// Some of a table's slots, sorted by the buckets of a grid of their own. The runs here count from `first_slot`.
struct Layer {
    [[nodiscard]] SlotRun run_of(std::uint32_t bucket) const noexcept {
        return {buckets.starts()[bucket], buckets.starts()[bucket + 1]};
    }

    /// One row of cells in `ranges`. The second run is empty unless the row wraps around the table's edge.
    [[nodiscard]] std::array<SlotRun, 2> row(const BucketRanges& ranges, std::uint32_t y,
                                             std::uint32_t z) const noexcept {
        const auto bucket_on = [&](std::size_t axis, std::uint32_t step) {
            const std::uint32_t bucket = ranges.axes[axis].first + step;
            return std::size_t{bucket < grid.axes[axis].buckets ? bucket : bucket - grid.axes[axis].buckets};
        };
        const std::uint32_t width = grid.axes[0].buckets;
        const std::uint32_t* starts =
            &buckets.starts()[((bucket_on(2, z) * grid.axes[1].buckets) + bucket_on(1, y)) * width];
        const std::uint32_t end = ranges.axes[0].first + ranges.axes[0].length;
        if (end > width) [[unlikely]] {
            return {{{starts[ranges.axes[0].first], starts[width]}, {starts[0], starts[end - width]}}};
        }
        return {{{starts[ranges.axes[0].first], starts[end]}, {0, 0}}};
    }

    /// Whether a lookup with these ranges has to test any strays.
    [[nodiscard]] bool needs_strays(const BucketRanges& ranges) const noexcept {
        return has_strays && (ranges.reaches_strays || has_extents);
    }

    Grid grid;
    BucketSort buckets;
    CrowdTrees crowds;
    std::uint32_t first_slot = 0;
    /// Those of points that have since been erased included.
    std::uint32_t slot_count = 0;
    bool has_strays = false;
    /// A stray may then lie inside the core.
    bool has_extents = false;
};

/// The points of the last rebuild, and those that have arrived in a new bucket since.
using Layers = std::array<Layer, 2>;

} // namespace shoal::detail
