#pragma once

// The lists of who is near whom. A pair's term goes to both of its ends, which two tasks must not do to one member. So
// the groups are cut into partitions by their number alone, and each partition adds into its own copy of the groups
// that it reaches. A group's copies are then added up in the order of their partitions, whichever thread made them.

#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/spatial/detail/pairs/pair_rules.hpp>

#include <vector>

namespace shoal::detail {

/// A group that is near one of a partition's own. Dense neighbourhoods are listed so, and need no gathers.
struct GroupPair {
    /// Returns a bit for each own member that is near some of the other group's lanes from `first` on.
    template <std::size_t Count>
    [[nodiscard]] unsigned own_lanes(std::size_t first) const noexcept {
        std::uint64_t lanes = by_quarter >> (first / 4 * group_size);
        lanes |= Count > 8 ? lanes >> (2 * group_size) : 0;
        lanes |= Count > 4 ? lanes >> group_size : 0;
        return static_cast<std::uint16_t>(lanes);
    }

    std::uint32_t group;
    /// Among the partition's copies.
    std::uint32_t copy;
    /// The own lanes for each quarter of the other group, so that narrow vectors can skip more.
    std::uint64_t by_quarter;
};

/// Two members that are near each other. Contacts are listed so, since they are few and each has a state.
struct SlotPair {
    /// The own end's, and the other's.
    std::array<std::uint32_t, 2> slots;
    /// The same among the partition's copies.
    std::array<std::uint32_t, 2> copies;
};

template <class Real>
struct PairPartition {
    [[nodiscard]] std::span<const GroupPair> near(std::size_t group) const noexcept {
        return {groups.data() + starts[group - first_group], groups.data() + starts[group - first_group + 1]};
    }

    std::uint32_t first_group = 0;
    std::uint32_t end_group = 0;
    /// The group of each of its copies. Its own come first.
    Buffer<std::uint32_t> copied_groups;
    /// Where its copies start among those of all partitions.
    std::size_t first_copy = 0;

    Buffer<GroupPair> groups;
    /// Where each own group's list starts in `groups`, and where the last ends.
    Buffer<std::size_t> starts;

    /// These end with at least one pair of padding, in whole groups.
    Buffer<SlotPair> pairs;
    /// Each pair's state, which is fresh unless its bit in `touching` is set.
    Buffer<Real> states;
    Buffer<std::uint16_t> touching;
};

template <class Real>
class PairLists {
public:
    /// Cuts the groups below `own_groups` into partitions. The caller then lists each one's pairs.
    void start(std::uint32_t own_groups);
    /// Gives numbers to the copies of the groups that a listed partition reaches.
    static void number_copies(PairPartition<Real>& partition);
    /// Comes after that. `all_groups` includes the spare one.
    void finish(std::size_t all_groups, const LoopRunner& runner);

    /// Adds up each group's copies into its last one. Each has `per_group` numbers.
    void add_copies(Real* copies, std::size_t per_group, const LoopRunner& runner) const;
    /// The last copy of each group. For the spare group, and any that has none, it is one more that holds zeros.
    [[nodiscard]] const std::uint32_t* totals() const noexcept { return totals_.data(); }

    [[nodiscard]] const PairPartition<Real>& partition_of(std::size_t group) const noexcept {
        return partitions[group / partitions.front().end_group];
    }
    [[nodiscard]] std::size_t copy_count() const noexcept { return copied_groups_.size() + 1; }

    std::vector<PairPartition<Real>> partitions;
    bool is_current = false;

private:
    Buffer<std::uint32_t> copied_groups_;
    BucketSort copies_;
    Buffer<std::uint32_t> totals_;
};

} // namespace shoal::detail
