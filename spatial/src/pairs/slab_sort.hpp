#pragma once

// Sorts points into groups by sort-tile-recursive packing: it cuts them into slabs of equal counts along their longest
// axis, and each slab again. Where the density is even, one cut for each axis gives groups that are nearly cubes.
// A cut is a counting sort, which need not be exact, since the groups' boxes are measured afterwards.

#include "counting_sort.hpp"

#include <shoal/kernel/random.hpp>

namespace shoal::detail {

template <class Real, std::size_t Dim>
class SlabSort {
    using Item = typename Groups<Real, Dim>::Item;

public:
    /// It gets a group's number and its items.
    using TakeGroup = FunctionRef<void(std::size_t, std::span<const Item>)>;

    // NOLINTBEGIN(misc-no-recursion): each level has at most half the groups, rounded up.
    /// `spare` has room for as many items, and `bins` for a number for each. All are overwritten. Every other slab is
    /// sorted backwards, so that groups which follow each other are always neighbours.
    static void run(std::span<Item> items, Item* spare, std::uint16_t* bins, std::size_t first_group, TakeGroup take,
                    const LoopRunner& runner, bool is_backwards = false) {
        const std::size_t groups = divide_up(items.size(), group_size);
        if (groups <= 1) {
            groups == 1 ? take(first_group, items) : void();
            return;
        }
        const std::size_t slabs = sort_into_slabs(items, spare, bins, is_backwards, runner);
        const Cuts cuts{items.size(), slabs};
        const auto cut_slab = [&](std::size_t slab) {
            const std::size_t first = cuts.start_of(slab);
            const std::size_t end = cuts.start_of(slab + 1);
            run({spare + first, end - first}, &items[first], bins + first, first_group + (first / group_size), take,
                runner, slab % 2 != 0);
        };
        if (items.size() >= fewest_shared_items) {
            runner.run(slabs, cut_slab);
        } else {
            for (std::size_t slab = 0; slab < slabs; ++slab) {
                cut_slab(slab);
            }
        }
    }
    // NOLINTEND(misc-no-recursion)

private:
    using Sort = CountingSort<Real, Dim>;

    static constexpr std::size_t bins_per_slab = 8;
    static constexpr std::size_t most_slabs = Sort::most_bins / bins_per_slab;

    /// The cuts between some slabs, as positions among their items.
    struct Cuts {
        [[nodiscard]] std::size_t start_of(std::size_t slab) const noexcept {
            return std::min(items, slab * divide_up(items, group_size) / slabs * group_size);
        }
        /// A bin with no more items than this may be cut anywhere.
        [[nodiscard]] std::size_t tolerated() const noexcept { return (items / slabs / 4) + 12; }

        std::size_t items;
        std::size_t slabs;
    };

    /// Measures the extent of a sample of the items, and of those only that are `wanted`. The sample is taken at uneven
    /// steps, in case they form a lattice.
    static typename Sort::Bins plan(std::span<const Item> items, bool is_backwards,
                                    const std::predicate<std::size_t> auto& is_wanted) noexcept {
        const std::size_t step = std::min<std::size_t>(std::bit_floor((items.size() / 64) + 1), 64);
        std::array<Real, Dim> low;
        std::array<Real, Dim> high;
        low.fill(std::numeric_limits<Real>::max());
        high.fill(std::numeric_limits<Real>::lowest());
        for (std::size_t i = 0; i + step <= items.size(); i += step) {
            const std::size_t index = i + (((i * golden_gamma) >> 40U) & (step - 1));
            for (std::size_t axis = 0; axis < Dim && is_wanted(index); ++axis) {
                low[axis] = std::min(low[axis], items[index].point[axis]);
                high[axis] = std::max(high[axis], items[index].point[axis]);
            }
        }
        std::array<double, Dim> lengths{};
        std::size_t longest = Dim - 1;
        for (std::size_t axis = Dim; axis-- > 0;) {
            lengths[axis] = (high[axis] / 2.0) - (low[axis] / 2.0);
            // A near tie goes to the later axis, as in the order of a `SpatialIndex`.
            longest = lengths[axis] / 1.05 > lengths[longest] ? axis : longest;
        }
        // The items reach a little further than their sample does.
        const auto margin = static_cast<Real>(lengths[longest] / static_cast<double>(items.size()) *
                                              static_cast<double>(4 * (step - 1)));
        const std::array ends{low[longest] - margin, high[longest] + margin};
        return {longest, bins_per_slab * count_slabs(lengths, longest, divide_up(items.size(), group_size)),
                ends[is_backwards ? 1 : 0], ends[is_backwards ? 0 : 1]};
    }

    /// How many cubes lie along the cut axis if the groups fill the volume, a plane or a line: whichever is fewest.
    static std::size_t count_slabs(const std::array<double, Dim>& lengths, std::size_t cut,
                                   std::size_t groups) noexcept {
        auto cube = static_cast<double>(groups);
        double square = std::numeric_limits<double>::infinity();
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            if (axis != cut) {
                const double ratio = lengths[axis] > 0 ? lengths[cut] / lengths[axis] : most_slabs * most_slabs;
                square = std::min(square, static_cast<double>(groups) * ratio);
                cube *= ratio;
            }
        }
        const auto most = static_cast<double>(std::min(groups, most_slabs));
        auto slabs = static_cast<std::size_t>(std::min(most, std::sqrt(std::max(square, 0.0)) + 0.5));
        // The library's cube root could differ between machines.
        for (double half_less = static_cast<double>(slabs) - 0.5; Dim == 3 && slabs > 2; half_less -= 1, --slabs) {
            if (half_less * half_less * half_less <= cube) {
                break;
            }
        }
        return std::max<std::size_t>(slabs, 2);
    }

    /// Returns the number of slabs.
    [[gnu::noinline]] static std::size_t sort_into_slabs(std::span<Item> items, Item* sorted, std::uint16_t* item_bins,
                                                         bool is_backwards, const LoopRunner& runner) {
        Sort sort(items, item_bins, runner);
        typename Sort::Bins bins = plan(items, is_backwards, [](std::size_t) { return true; });
        std::pair fullest = sort.count(bins);
        // Far outliers, or gaps between clusters, put many items in one bin. The shape that matters is then theirs.
        // If that doesn't spread them either, they are only halved.
        const auto is_lopsided = [&] { return fullest.second > (items.size() / 4) + group_size; };
        if (is_lopsided()) {
            bins = plan(items, is_backwards, [&](std::size_t index) { return item_bins[index] == fullest.first; });
            fullest = sort.count(bins);
        }
        const Cuts cuts{items.size(),
                        fullest.second > (items.size() / 2) + group_size ? 2 : bins.count / bins_per_slab};
        const std::span<const std::uint32_t> ends = sort.scatter(sorted);
        if (fullest.second > cuts.tolerated()) {
            refine({sorted, items.data(), item_bins, cuts, bins.axis, is_backwards}, 0, ends, 0);
        }
        return cuts.slabs;
    }

    struct Refining {
        Item* items;
        Item* spare;
        std::uint16_t* item_bins;
        Cuts cuts;
        std::size_t axis;
        bool is_backwards;
    };

    /// Sorts more finely each bin that has many items and lies in several slabs. The bins' `ends` count from `first`.
    // NOLINTNEXTLINE(misc-no-recursion): it goes at most `deepest` deep.
    [[gnu::noinline]] static void refine(const Refining& all, std::size_t first, std::span<const std::uint32_t> ends,
                                         int depth) {
        constexpr int deepest = 4;
        const auto key = [&all](const Item& item) {
            return all.is_backwards ? -item.point[all.axis] : item.point[all.axis];
        };
        std::size_t start = first;
        std::size_t slab = 0;
        for (const std::size_t end : ends) {
            const std::span<Item> bin(all.items + start, first + end - start);
            while (!bin.empty() && all.cuts.start_of(slab) <= start) {
                ++slab;
            }
            start += bin.size();
            if (bin.size() <= all.cuts.tolerated() || all.cuts.start_of(slab) >= start) {
                continue;
            }
            const auto [lowest, highest] = std::ranges::minmax(bin, {}, key);
            if (depth == deepest) {
                std::ranges::sort(bin, {}, [&](const Item& item) { return std::pair(key(item), item.member); });
            } else if (key(lowest) != key(highest)) {
                const LoopRunner serial;
                Sort sort(bin, all.item_bins, serial);
                sort.count({all.axis, std::min(bin.size() / 2, Sort::most_bins), lowest.point[all.axis],
                            highest.point[all.axis]});
                const std::span<const std::uint32_t> finer = sort.scatter(all.spare);
                std::copy_n(all.spare, bin.size(), bin.begin());
                refine(all, start - bin.size(), finer, depth + 1);
            }
        }
    }
};

} // namespace shoal::detail
