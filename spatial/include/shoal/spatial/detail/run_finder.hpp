#pragma once

// From a region to the runs of slots that may hold its hits. Most lookups touch a few rows of plain buckets, which are
// listed at once. The rest, which are large or meet a crowd, are walked a stretch at a time.

#include <shoal/spatial/detail/layer.hpp>

namespace shoal::detail {

// NOLINTBEGIN(clang-analyzer-optin.cplusplus.UninitializedObject): clearing these would cost more than a small lookup.
struct RunList {
    static constexpr std::uint32_t most_rows = 32;

    void add(SlotRun run, std::uint32_t first_slot) noexcept {
        runs[count] = {first_slot + run.first, first_slot + run.end};
        count += run.first != run.end ? 1 : 0;
    }

    /// Two for each row and one for the strays, in each layer.
    std::array<SlotRun, std::size_t{2} * ((2 * most_rows) + 1)> runs;
    std::size_t count = 0;
};

class RunWalker {
public:
    void start(const Layers& layers, const Region& region) noexcept;
    /// Leaves the list empty at the end.
    void fill(RunList& list) noexcept;
    /// Hits further than this from the region's box are no longer wanted.
    void narrow(double radius) noexcept { region_.radius = std::min(region_.radius, radius); }

private:
    enum class Stage : std::uint8_t { strays, ranges, rows };

    /// The squared distance from the region's box to a node's, or NaN if it can hold no hit.
    [[nodiscard]] double distance_to(const Bounds& bounds) const noexcept;
    [[nodiscard]] bool meets_diagonal(const Bounds& bounds) const noexcept;
    [[nodiscard]] SlotRun next_leaf() noexcept;
    [[nodiscard]] SlotRun next_plain_run() noexcept;
    [[nodiscard]] bool advance() noexcept;
    [[nodiscard]] bool find_ranges() noexcept;

    struct PendingNode {
        std::uint32_t node;
        double distance;
    };

    // Unions keep these uninitialised until `start`.
    union {
        Region region_;
    };
    union {
        BucketRanges ranges_;
    };
    const Layer* layer_;
    const Layer* end_;
    Stage stage_;
    std::uint32_t y_, z_;
    /// Runs of whole buckets, which may hold crowds.
    std::array<SlotRun, 2> pending_;
    /// No tree of fewer than 2^32 points is deeper.
    std::array<PendingNode, 32> nodes_;
    std::size_t depth_;
    /// It starts small, so that a lookup that stops or narrows early has walked little.
    std::uint32_t slots_per_fill_;

public:
    RunWalker() noexcept {} // NOLINT(modernize-use-equals-default): the unions would delete it.
};

template <std::size_t Dim>
class RunFinder {
public:
    RunFinder(const Layers& layers, const Region& region) noexcept {
        is_walking_ = !list_at_once(layers[0], region) || !list_at_once(layers[1], region);
        if (is_walking_) [[unlikely]] {
            walker_.start(layers, region);
            walker_.fill(list_);
        }
    }

    [[nodiscard]] std::span<const SlotRun> runs() const noexcept { return {list_.runs.data(), list_.count}; }
    /// Replaces `runs()`, and is false if there are no more.
    bool next() noexcept {
        if (is_walking_) [[unlikely]] {
            walker_.fill(list_);
            return list_.count != 0;
        }
        return false;
    }
    void narrow(double radius) noexcept {
        if (is_walking_) {
            walker_.narrow(radius);
        }
    }

private:
    [[gnu::always_inline]] bool list_at_once(const Layer& layer, const Region& region) noexcept {
        if (layer.slot_count == 0) {
            return true;
        }
        const BucketRanges ranges = layer.grid.ranges<Dim>(region);
        if (std::uint64_t{ranges.axes[1].length} * ranges.axes[2].length > RunList::most_rows) {
            return false;
        }
        std::uint32_t longest = 0;
        const auto add = [&](SlotRun run) {
            list_.add(run, layer.first_slot);
            longest = std::max(longest, run.size());
        };
        for (std::uint32_t z = 0; z < ranges.axes[2].length; ++z) {
            for (std::uint32_t y = 0; y < ranges.axes[1].length; ++y) {
                const auto [run, wrapped] = layer.row(ranges, y, z);
                add(run);
                if (wrapped.end != 0) {
                    add(wrapped);
                }
            }
        }
        if (layer.needs_strays(ranges)) {
            add(layer.run_of(layer.grid.stray_bucket()));
        }
        return longest <= CrowdTrees::most_plain_slots;
    }

    RunList list_;
    RunWalker walker_;
    bool is_walking_;
};
// NOLINTEND(clang-analyzer-optin.cplusplus.UninitializedObject)

} // namespace shoal::detail
