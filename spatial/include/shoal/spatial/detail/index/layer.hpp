#pragma once

// A layer is a range of a table's slots, sorted by the buckets of its own grid. A table has two: the points of its last
// rebuild, and the few that have entered a new bucket since.

#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/spatial/detail/index/grid.hpp>
#include <shoal/spatial/detail/index/indirect.hpp>

#include <cstring>
#include <vector>

namespace shoal::detail {

class OverfullCells;

/// A bucket with more points than this is an overfull cell.
inline constexpr std::uint32_t most_plain_slots = 384;

struct SlotRun {
    std::uint32_t first;
    std::uint32_t end;

    [[nodiscard]] std::uint32_t size() const noexcept { return end - first; }
};

struct BucketRun {
    std::uint32_t first;
    std::uint32_t end;
};

/// The runs of slots that a layer gives count from its `first_slot`.
struct Layer {
    [[nodiscard]] SlotRun slots_of(BucketRun run) const noexcept {
        return {buckets.starts()[run.first], buckets.starts()[run.end]};
    }
    [[nodiscard]] SlotRun slots_of(std::uint32_t bucket) const noexcept {
        return slots_of(BucketRun{bucket, bucket + 1});
    }

    /// Whether an outlier could be among a region's hits. An object that is an outlier by its size may lie inside the
    /// core.
    template <std::size_t Dim>
    [[nodiscard]] bool reaches_outliers(const Region& region) const noexcept {
        return has_extents || grid.leaves_core<Dim>(region);
    }

    Grid grid;
    BucketSort buckets;
    Indirect<OverfullCells> overfull_cells;
    std::uint32_t first_slot = 0;
    /// This includes the slots that have been erased.
    std::uint32_t slot_count = 0;
    bool has_outliers = false;
    bool has_extents = false;
};

/// A bit for each bucket of the first layer, which is set if a point of the second has lain there. It lets most small
/// lookups skip the second layer.
class BucketMarks {
public:
    void clear() noexcept;
    [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
    /// Makes room for this many buckets, and keeps the existing marks.
    void cover(std::size_t buckets);
    void mark(std::uint32_t bucket) noexcept { bytes_[bucket / 8] |= static_cast<std::uint8_t>(1U << (bucket % 8)); }

    /// Returns nonzero if any bucket of the run is marked, and always for a long run.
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

/// The first layer holds the points of the last rebuild, and the second the recent arrivals.
using Layers = std::array<Layer, 2>;

} // namespace shoal::detail
