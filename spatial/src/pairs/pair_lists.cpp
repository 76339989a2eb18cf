#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/pairs/pair_lists.hpp>

#include <numeric>

namespace shoal::detail {
namespace {

/// Numbers groups in the order in which they are first asked for, after a partition's own.
class CopyNumbers {
public:
    CopyNumbers(Buffer<std::uint32_t>& groups, std::uint32_t first_own, std::uint32_t end_own)
        : groups_(groups), first_own_(first_own), own_count_(end_own - first_own) {
        groups.resize(own_count_);
        std::iota(groups.begin(), groups.end(), first_own);
    }

    std::uint32_t of(std::uint32_t group) {
        if (group - first_own_ < own_count_) {
            return group - first_own_;
        }
        std::uint32_t number = others_.find(group + 1);
        if (number == not_found) {
            number = static_cast<std::uint32_t>(groups_.size());
            groups_.push_back(group);
            others_.insert(group + 1, number);
        }
        return number;
    }

    std::uint32_t slot_of(std::uint32_t slot) {
        return static_cast<std::uint32_t>((of(slot / group_size) * group_size) + (slot % group_size));
    }

private:
    Buffer<std::uint32_t>& groups_;
    std::uint32_t first_own_;
    std::uint32_t own_count_;
    /// A key is one more than the group, since it can't be 0.
    AddressMap<std::uint32_t, not_found, std::uint32_t> others_;
};

} // namespace

template <class Real>
void PairLists<Real>::start(std::uint32_t own_groups) {
    // Larger partitions copy fewer groups, but leave fewer tasks.
    const std::uint32_t size = std::clamp<std::uint32_t>(own_groups / 32, 32, 256);
    is_current = false;
    partitions.resize(divide_up(own_groups, size));
    for (std::uint32_t first = 0; first < own_groups; first += size) {
        PairPartition<Real>& partition = partitions[first / size];
        partition.first_group = first;
        partition.end_group = std::min(first + size, own_groups);
        partition.groups.clear();
        partition.starts.assign(1, 0);
        partition.pairs.clear();
    }
}

template <class Real>
void PairLists<Real>::number_copies(PairPartition<Real>& partition) {
    CopyNumbers numbers(partition.copied_groups, partition.first_group, partition.end_group);
    for (GroupPair& pair : partition.groups) {
        pair.copy = numbers.of(pair.group);
    }
    for (SlotPair& pair : partition.pairs) {
        pair.copies = {numbers.slot_of(pair.slots[0]), numbers.slot_of(pair.slots[1])};
    }
}

template <class Real>
void PairLists<Real>::finish(std::size_t all_groups, const LoopRunner& runner) {
    std::size_t copies = 0;
    for (PairPartition<Real>& partition : partitions) {
        partition.first_copy = std::exchange(copies, copies + partition.copied_groups.size());
    }
    if (copies >= not_found) {
        throw Error("a neighbour list has too many pairs: shorten the cutoff or the skin");
    }
    resize_for_overwrite(copied_groups_, copies);
    for (const PairPartition<Real>& partition : partitions) {
        std::ranges::copy(partition.copied_groups, &copied_groups_[partition.first_copy]);
    }
    copies_.sort(copied_groups_, all_groups, runner);
    is_current = true;
}

template <class Real>
void PairLists<Real>::add_copies(const Real* copies, std::size_t per_group, Buffer<Real>& sums,
                                 const LoopRunner& runner) const {
    constexpr std::size_t groups_per_task = 256;
    const std::size_t groups = copies_.starts().size() - 1;
    resize_for_overwrite(sums, groups * per_group);
    std::ranges::fill(std::span(sums).last(per_group), 0); // The spare group's copies hold what padding gave.
    run_in_pieces(runner, groups - 1, groups_per_task, [&](std::size_t first, std::size_t last) {
        on_best_simd([=, starts = copies_.starts(), order = copies_.order(), all = sums.data()] {
            for (std::size_t group = first; group < last; ++group) {
                for (std::size_t line = 0; line < per_group; line += group_size) {
                    std::array<Real, group_size> sum{};
                    for (const std::size_t copy : order.subspan(starts[group], starts[group + 1] - starts[group])) {
#pragma GCC unroll 1 // So that it is vectorised before it is unrolled.
                        for (std::size_t lane = 0; lane < group_size; ++lane) {
                            sum[lane] += copies[(copy * per_group) + line + lane];
                        }
                    }
                    std::ranges::copy(sum, all + (group * per_group) + line);
                }
            }
        });
    });
}

template class PairLists<float>;
template class PairLists<double>;

} // namespace shoal::detail
