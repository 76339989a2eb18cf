#pragma once

#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/spatial/detail/index/crowd_trees.hpp>
#include <shoal/spatial/detail/index/grid.hpp>

#include <cstring>

namespace shoal::detail {

struct BucketRun {
    std::uint32_t first;
    std::uint32_t end;
};

/// Some of a table's slots, sorted by the buckets of a grid of their own. The runs here count from `first_slot`.
struct Layer {
    [[nodiscard]] SlotRun slots_of(BucketRun run) const noexcept {
        return {buckets.starts()[run.first], buckets.starts()[run.end]};
    }
    [[nodiscard]] SlotRun slots_of(std::uint32_t bucket) const noexcept {
        return slots_of(BucketRun{bucket, bucket + 1});
    }

    /// One row of cells in `ranges`. The second run is empty unless the row wraps around the table's edge.
    [[nodiscard]] std::array<BucketRun, 2> row(const BucketRanges& ranges, std::uint32_t y,
                                               std::uint32_t z) const noexcept {
        const auto bucket_on = [&](std::size_t axis, std::uint32_t step) {
            const std::uint32_t bucket = ranges[axis].first + step;
            return std::min(bucket, bucket - grid.axes[axis].buckets);
        };
        const std::uint32_t width = grid.axes[0].buckets;
        const std::uint32_t start = ((bucket_on(2, z) * grid.axes[1].buckets) + bucket_on(1, y)) * width;
        const std::uint32_t end = ranges[0].first + ranges[0].length;
        return {{{start + ranges[0].first, start + std::min(end, width)}, {start, start + end - std::min(end, width)}}};
    }

    /// Calls `visit(run)` for each run of `ranges` until it returns false, and says whether it never did.
    template <std::size_t Dim>
    [[nodiscard]] bool visit_rows(const BucketRanges& ranges, const std::predicate<BucketRun> auto& visit) const {
        unsigned wrapped = 0;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            wrapped |= ranges[axis].first + ranges[axis].length > grid.axes[axis].buckets ? 1U << axis : 0;
        }
        // Each subset of the axes that wrap names one part.
        unsigned part = 0;
        do {
            if (!visit_box<Dim>(wrapped == 0 ? ranges : part_of(ranges, part), visit)) {
                return false;
            }
            part = (part - wrapped) & wrapped;
        } while (part != 0);
        return true;
    }

    /// On each axis, what lies after the table's edge if `part` has that axis's bit, and otherwise what lies before.
    [[nodiscard]] BucketRanges part_of(BucketRanges ranges, unsigned part) const noexcept {
        for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
            const auto [first, length] = ranges[axis];
            const std::uint32_t before = std::min(length, grid.axes[axis].buckets - first);
            ranges[axis] = ((part >> axis) & 1U) != 0 ? BucketRange{0, length - before} : BucketRange{first, before};
        }
        return ranges;
    }

    /// As `visit_rows`, for ranges that don't wrap.
    template <std::size_t Dim>
    [[nodiscard]] bool visit_box(const BucketRanges& ranges, const std::predicate<BucketRun> auto& visit) const {
        const std::uint32_t width = grid.axes[0].buckets;
        const std::uint32_t height = ranges[1].length;
        const std::uint32_t to_next_plane = Dim == 3 ? (grid.axes[1].buckets - height) * width : 0;
        std::uint32_t first = (((ranges[2].first * grid.axes[1].buckets) + ranges[1].first) * width) + ranges[0].first;
        // One loop over both axes has one end to mispredict.
        for (std::uint32_t rows = height * (Dim == 3 ? ranges[2].length : 1), y = height; rows != 0; --rows) {
            if (!visit(BucketRun{first, first + ranges[0].length})) [[unlikely]] {
                return false;
            }
            const std::uint32_t ends_plane = --y == 0 ? ~0U : 0;
            first += width + (to_next_plane & ends_plane);
            y += height & ends_plane;
        }
        return true;
    }

    /// Whether a stray could be among a region's hits. One that is too large may lie inside the core.
    template <std::size_t Dim>
    [[nodiscard]] bool reaches_strays(const Region& region) const noexcept {
        return has_extents || grid.leaves_core<Dim>(region);
    }

    Grid grid;
    BucketSort buckets;
    CrowdTrees crowds;
    std::uint32_t first_slot = 0;
    /// Those of points that have since been erased included.
    std::uint32_t slot_count = 0;
    bool has_strays = false;
    bool has_extents = false;
};

/// A bit for each bucket of the first layer, set if a point of the second has lain there. With it, most small lookups
/// skip the second layer.
class BucketMarks {
public:
    void clear() noexcept;
    [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
    /// Keeps the marks that there are.
    void cover(std::size_t buckets);
    void mark(std::uint32_t bucket) noexcept { bytes_[bucket / 8] |= static_cast<std::uint8_t>(1U << (bucket % 8)); }

    /// Not 0 if any is marked, and always for a long run.
    [[nodiscard]] std::uint64_t marks_in(BucketRun run) const noexcept {
        constexpr std::uint32_t longest = 56;
        std::uint64_t bits = 0;
        std::memcpy(&bits, &bytes_[run.first / 8], sizeof(bits));
        return run.end - run.first > longest
                   ? 1
                   : (bits >> (run.first % 8)) & ((std::uint64_t{1} << (run.end - run.first)) - 1);
    }

    [[nodiscard]] const std::vector<std::uint8_t>& bytes() const noexcept { return bytes_; }
    void add_marks(std::span<const std::uint8_t> bytes) noexcept;

private:
    std::vector<std::uint8_t> bytes_;
};

/// The points of the last rebuild, and those that have arrived in a new bucket since.
using Layers = std::array<Layer, 2>;

} // namespace shoal::detail
