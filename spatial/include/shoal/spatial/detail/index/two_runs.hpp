#pragma once

// The broad phase of a small lookup, whose cells lie in at most two rows of the grid.

#include <shoal/spatial/detail/index/point_table.hpp>

namespace shoal::detail {

/// The slots of two rows of cells. The second may be empty.
struct TwoRuns {
    static constexpr std::uint32_t longest = spare_tiles * tile_slots;

    /// Whether each lies within a fixed number of tiles.
    [[nodiscard]] bool are_short() const noexcept {
        return std::max((starts[0] % tile_slots) + sizes[0], (starts[1] % tile_slots) + sizes[1]) <= longest;
    }

    std::array<std::uint32_t, 2> starts;
    std::array<std::uint32_t, 2> sizes;
};

/// `lengths` counts the cells along each axis.
inline bool are_two_rows(const std::array<std::uint32_t, 3>& lengths) noexcept { return lengths[1] + lengths[2] <= 3; }

inline std::array<BucketRun, 2> two_rows(const Grid& grid, const std::array<std::uint32_t, 3>& firsts,
                                         const std::array<std::uint32_t, 3>& lengths) noexcept {
    const std::uint32_t width = grid.axes[0].buckets;
    const std::uint32_t height = grid.axes[1].buckets;
    const std::uint32_t first = (((firsts[2] * height) + firsts[1]) * width) + firsts[0];
    const std::uint32_t second = first + ((lengths[1] - 1 + ((lengths[2] - 1) * height)) * width);
    return {{{first, first + lengths[0]}, {second, second + (lengths[0] * (lengths[1] + lengths[2] - 2))}}};
}

inline TwoRuns two_runs(const Layer& layer, BucketRun low, BucketRun high) noexcept {
    const std::array<SlotRun, 2> runs{layer.slots_of(low), layer.slots_of(high)};
    return {{layer.first_slot + runs[0].first, layer.first_slot + runs[1].first}, {runs[0].size(), runs[1].size()}};
}

/// The same for a batch of lookups, which lie side by side so that it vectorises.
struct RunBatch {
    static constexpr std::size_t size = 64;
    using Corners = std::array<std::array<double, size>, 3>;

    /// Finds the runs of the first `count` lookups, and adds those that aren't small to `large`.
    template <class Real, std::size_t Dim>
    void find_runs(const PointTable<Real, Dim>& table, std::size_t count) noexcept;

    /// Each lookup's region. They have one radius, and meet no extents.
    Corners low;
    Corners high;
    double radius;
    /// These have a bit for each lookup.
    std::uint64_t large;
    std::uint64_t needs_second_layer;
    /// By layer. They mean something only for a small lookup that needs that layer.
    std::array<std::array<TwoRuns, size>, 2> runs;
};

} // namespace shoal::detail
