#pragma once

#include <shoal/spatial/detail/index/layer.hpp>

namespace shoal::detail {

/// Gives the runs of slots that may hold a region's hits, a stretch at a time, through any number of rows and crowds.
class RunWalker {
public:
    /// In one stretch.
    static constexpr std::uint32_t most_slots = 1024;
    static constexpr std::uint32_t most_runs = 64;

    /// It writes nothing until `start`, since most lookups never get there.
    RunWalker() noexcept {} // NOLINT(modernize-use-equals-default,clang-analyzer-optin.cplusplus.UninitializedObject)

    void start(const Layers& layers, const Region& region) noexcept;

    /// Empty at the end.
    [[nodiscard]] std::span<const SlotRun> next() noexcept;
    /// Hits further than this from the region's box are no longer wanted.
    void narrow(double radius) noexcept { region_.radius = std::min(region_.radius, radius); }

private:
    enum class Stage : std::uint8_t { strays, ranges, rows };

    struct PendingNode {
        std::uint32_t node;
        double distance;
    };

    /// The squared distance from the region's box to a node's, or NaN if it can hold no hit.
    [[nodiscard]] double distance_to(const Bounds& bounds) const noexcept;
    [[nodiscard]] bool meets_diagonal(const Bounds& bounds) const noexcept;
    [[nodiscard]] SlotRun next_leaf() noexcept;
    /// False if it is quicker to test all its slots.
    [[nodiscard]] bool enter_stack(const CrowdTrees::Node& stack) noexcept;
    [[nodiscard]] SlotRun next_in_stack() noexcept;
    [[nodiscard]] SlotRun next_plain_run() noexcept;
    [[nodiscard]] bool advance() noexcept;
    [[nodiscard]] bool find_ranges() noexcept;

    union {
        Region region_;
    };
    union {
        BucketRanges ranges_;
    };
    const Layer* layer_;
    const Layer* end_;
    Stage stage_;
    std::uint32_t y_;
    std::uint32_t z_;
    /// Runs of whole buckets, which may hold crowds.
    std::array<SlotRun, 2> pending_;
    /// No tree of fewer than 2^32 points is deeper.
    std::array<PendingNode, 32> nodes_;
    std::size_t depth_;
    /// The one that those nodes belong to.
    const CrowdTrees::Crowd* crowd_;
    /// The slots of a stack that are still to be given.
    const std::uint32_t* stacked_;
    std::size_t stacked_count_;
    /// It starts small, so that a lookup that stops or narrows early has walked little.
    std::uint32_t slots_per_stretch_;
    std::array<SlotRun, most_runs> stretch_;
};

} // namespace shoal::detail
