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
        by_low_bits_.fill({not_found, 0});
    }

    std::uint32_t of(std::uint32_t group) {
        if (group - first_own_ < own_count_) {
            return group - first_own_;
        }
        auto& [known, number] = by_low_bits_[group % by_low_bits_.size()];
        if (known == not_found) {
            number = add(known = group);
        } else if (known != group) [[unlikely]] {
            if (others_.find(group + 1) == not_found) {
                others_.insert(group + 1, add(group));
            }
            return others_.find(group + 1);
        }
        return number;
    }

    std::uint32_t slot_of(std::uint32_t slot) {
        const auto group = static_cast<std::uint32_t>(slot / group_size);
        return static_cast<std::uint32_t>((of(group) * group_size) + (slot % group_size));
    }

private:
    std::uint32_t add(std::uint32_t group) {
        groups_.push_back(group);
        return static_cast<std::uint32_t>(groups_.size() - 1);
    }

    Buffer<std::uint32_t>& groups_;
    std::uint32_t first_own_;
    std::uint32_t own_count_;
    /// Groups and their numbers, by the groups' low bits. Near groups come in runs, so few share those.
    std::array<std::pair<std::uint32_t, std::uint32_t>, 2048> by_low_bits_;
    /// The rest. A key is one more than the group, since it can't be 0.
    AddressMap<std::uint32_t, not_found, std::uint32_t> others_;
};

template <class Real>
void add_lines(const Real* __restrict from, Real* __restrict to, std::size_t count) noexcept {
    for (std::size_t line = 0; line < count; line += group_size) {
#pragma GCC unroll 1 // So that it is vectorised before it is unrolled.
        for (std::size_t lane = 0; lane < group_size; ++lane) {
            to[line + lane] += from[line + lane];
        }
    }
}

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
    resize_for_overwrite(totals_, all_groups);
    const std::span<const std::uint32_t> starts = copies_.starts();
    for (std::size_t group = 0; group < all_groups; ++group) {
        const bool has_sum = group + 1 < all_groups && starts[group] != starts[group + 1];
        totals_[group] = has_sum ? copies_.order()[starts[group + 1] - 1] : static_cast<std::uint32_t>(copies);
    }
    is_current = true;
}

template <class Real>
void PairLists<Real>::add_copies(Real* copies, std::size_t per_group, const LoopRunner& runner) const {
    constexpr std::size_t groups_per_task = 256;
    std::fill_n(copies + (copied_groups_.size() * per_group), per_group, 0);
    run_in_pieces(runner, totals_.size() - 1, groups_per_task, [&](std::size_t first, std::size_t last) {
        on_best_simd([=, starts = copies_.starts(), order = copies_.order()] {
            for (std::size_t group = first; group < last; ++group) {
                for (std::size_t next = starts[group] + 1; next < starts[group + 1]; ++next) {
                    add_lines(copies + (order[next - 1] * per_group), copies + (order[next] * per_group), per_group);
                }
            }
        });
    });
}

template class PairLists<float>;
template class PairLists<double>;

} // namespace shoal::detail
