#pragma once

// Counters of the work that keeps an index up to date.

#include <cstdint>

namespace shoal {

/// The work that an index, or `WorldTransforms`, has done so far to follow its world.
struct UpkeepCounts {
    std::uint64_t rebuilds = 0;
    std::uint64_t patches = 0;
    /// Flat lists of the members below a node that were made again.
    std::uint64_t lists_rebuilt = 0;
    /// World positions of members in a hierarchy that were worked out.
    std::uint64_t members_placed = 0;

    friend bool operator==(const UpkeepCounts&, const UpkeepCounts&) = default;
};

} // namespace shoal
