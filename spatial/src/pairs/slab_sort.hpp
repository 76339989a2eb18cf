#pragma once

// Sorts points into groups by sort-tile-recursive packing: it cuts them into slabs of equal counts along their longest
// axis, and each slab again. Where the density is even, one cut for each axis gives groups that are nearly cubes.
// A cut is a counting sort, which need not be exact, since the groups' boxes are measured afterwards.

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/spatial/detail/pairs/groups.hpp>

#include <numeric>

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
        const auto cut_slab = [&](std::size_t slab) {
            const std::size_t first = start_of(slab, slabs, items.size());
            const std::size_t end = start_of(slab + 1, slabs, items.size());
            run({spare + first, end - first}, &items[first], bins + first, first_group + (first / group_size), take,
                runner, slab % 2 != 0);
        };
        if (items.size() >= fewest_shared) {
            runner.run(slabs, cut_slab);
        } else {
            for (std::size_t slab = 0; slab < slabs; ++slab) {
                cut_slab(slab);
            }
        }
    }
    // NOLINTEND(misc-no-recursion)

private:
    static constexpr std::size_t most_slabs = 256;
    static constexpr std::size_t bins_per_slab = 8;
    /// Fewer items than this aren't worth sharing between threads.
    static constexpr std::size_t fewest_shared = 8192;
    static constexpr std::size_t most_pieces = 64;

    struct Cut {
        void find_bins(std::span<const Item> items, std::uint16_t* __restrict bins) const noexcept {
            const Cut cut = *this;
            for (std::size_t i = 0; i < items.size(); ++i) {
                // Picking the coordinate by its value vectorises, where picking it by its address would not.
                const std::array<Real, 3> point{items[i].point[0], items[i].point[1], items[i].point[Dim - 1]};
                const Real later = cut.axis == 1 ? point[1] : point[2];
                const Real at = ((cut.axis == 0 ? point[0] : later) - cut.low) * cut.bins_per_unit;
                const Real from_first = at > cut.first_bin ? at : cut.first_bin;
                bins[i] = static_cast<std::uint16_t>(
                    static_cast<std::int32_t>(from_first < cut.last_bin ? from_first : cut.last_bin));
            }
        }

        std::size_t axis;
        std::size_t slabs;
        Real low;
        Real bins_per_unit;
        /// This is always 0. With a constant in its place, g++ would branch instead of taking a maximum.
        Real first_bin;
        Real last_bin;
    };

    static std::size_t start_of(std::size_t slab, std::size_t slabs, std::size_t items) noexcept {
        return std::min(items, slab * divide_up(items, group_size) / slabs * group_size);
    }

    /// Measures the items' extent on a sample, which is taken at uneven steps in case they form a lattice.
    [[gnu::noinline]] static Cut plan(std::span<const Item> items, bool is_backwards) noexcept {
        const std::size_t step = std::min<std::size_t>(std::bit_floor((items.size() / 64) + 1), 64);
        std::array<Real, Dim> low = items.front().point;
        std::array<Real, Dim> high = low;
        for (std::size_t i = 0; i + step <= items.size(); i += step) {
            const Item& item = items[i + (((i * golden_gamma) >> 40U) & (step - 1))];
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                low[axis] = std::min(low[axis], item.point[axis]);
                high[axis] = std::max(high[axis], item.point[axis]);
            }
        }
        std::array<double, Dim> lengths{};
        std::size_t longest = Dim - 1;
        for (std::size_t axis = Dim; axis-- > 0;) {
            lengths[axis] = (high[axis] / 2.0) - (low[axis] / 2.0);
            // A near tie goes to the later axis, as in the order of a `SpatialIndex`.
            longest = lengths[axis] / 1.05 > lengths[longest] ? axis : longest;
        }
        const std::size_t slabs = count_slabs(lengths, longest, divide_up(items.size(), group_size));
        const auto bins = static_cast<Real>(slabs * bins_per_slab);
        // The items reach a little further than their sample does.
        const Real margin = (high[longest] / 2 - low[longest] / 2) * static_cast<Real>(4 * (step - 1)) /
                            static_cast<Real>(items.size());
        const Real length =
            std::max(high[longest] - low[longest] + (2 * margin), std::numeric_limits<Real>::min() * bins);
        return {longest,
                slabs,
                is_backwards ? high[longest] + margin : low[longest] - margin,
                (is_backwards ? -bins : bins) / length,
                0,
                bins - 1};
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
        const double most = static_cast<double>(std::min(groups, most_slabs));
        auto slabs = static_cast<std::size_t>(std::min(most, std::sqrt(square) + 0.5));
        // The library's cube root could differ between machines.
        for (double half_less = static_cast<double>(slabs) - 0.5; Dim == 3 && slabs > 2; half_less -= 1, --slabs) {
            if (half_less * half_less * half_less <= cube) {
                break;
            }
        }
        return std::max<std::size_t>(slabs, 2);
    }

    /// Returns the number of slabs.
    [[gnu::noinline]] static std::size_t sort_into_slabs(std::span<const Item> items, Item* sorted,
                                                         std::uint16_t* item_bins, bool is_backwards,
                                                         const LoopRunner& runner) {
        const Cut cut = plan(items, is_backwards);
        const std::size_t bins = cut.slabs * bins_per_slab;
        const std::size_t pieces = std::clamp<std::size_t>(items.size() / fewest_shared, 1, most_pieces);
        // The last piece's cursors end up at the ends of the bins.
        std::array<std::uint32_t, most_slabs * bins_per_slab> ends;
        Buffer<std::uint32_t> earlier((pieces - 1) * bins);
        const auto cursors_of = [&](std::size_t piece) {
            return piece + 1 < pieces ? &earlier[piece * bins] : ends.data();
        };
        const auto for_each_piece = [&](const auto& task) {
            const auto take = [&](std::size_t piece) {
                const std::size_t first = piece * items.size() / pieces;
                task(items.subspan(first, ((piece + 1) * items.size() / pieces) - first), item_bins + first,
                     cursors_of(piece));
            };
            pieces == 1 ? take(0) : runner.run(pieces, take);
        };

        for_each_piece([&](std::span<const Item> part, std::uint16_t* its_bins, std::uint32_t* counts) {
            count(cut, part, its_bins, {counts, bins});
        });
        std::uint32_t position = 0;
        std::uint32_t fullest = 0;
        for (std::size_t bin = 0; bin < bins; ++bin) {
            const std::uint32_t start = position;
            for (std::size_t piece = 0; piece + 1 < pieces; ++piece) {
                position += std::exchange(earlier[(piece * bins) + bin], position);
            }
            position += std::exchange(ends[bin], position);
            fullest = std::max(fullest, position - start);
        }
        for_each_piece([&](std::span<const Item> part, const std::uint16_t* its_bins, std::uint32_t* cursors) {
            scatter(part, its_bins, cursors, sorted);
        });

        // A far outlier, or a gap between clusters, puts most items in few bins. The extent then says nothing of their
        // shape, so they are only halved.
        const std::size_t slabs = fullest > (items.size() / 4) + group_size ? 2 : cut.slabs;
        if (const std::size_t tolerated = (items.size() / slabs / 4) + 12; fullest > tolerated) {
            sort_bins_at_cuts({sorted, items.size()}, {ends.data(), bins}, slabs, cut, tolerated);
        }
        return slabs;
    }

    /// Passes each i below `count` through `stages`, each of which gets i and what the one before returned. Several go
    /// through a stage before any goes on. Some machines let no load overtake a store whose address is not known yet,
    /// and each item would then wait for the one before.
    static void in_rounds(std::size_t count, const std::invocable<std::size_t, std::size_t> auto&... stages) noexcept {
        constexpr std::size_t round = 8;
        std::size_t first = 0;
        for (; first + round <= count; first += round) {
            std::array<std::size_t, round> values{};
            const auto run = [&](const auto& stage) {
#pragma GCC unroll 8
                for (std::size_t i = 0; i < round; ++i) {
                    values[i] = stage(first + i, values[i]);
                    __asm__ volatile("" : "+r"(values[i]));
                }
            };
            (run(stages), ...);
        }
        for (std::size_t value = 0; first < count; ++first) {
            ((value = stages(first, value)), ...);
        }
    }

    [[gnu::noinline]] SHOAL_DETAIL_FLATTEN static void count(const Cut cut, std::span<const Item> items,
                                                             std::uint16_t* __restrict bins,
                                                             std::span<std::uint32_t> counts) noexcept {
        on_best_simd([=] { cut.find_bins(items, bins); });
        std::ranges::fill(counts, 0);
        in_rounds(
            items.size(), [&](std::size_t i, std::size_t) { return bins[i]; },
            [&](std::size_t, std::size_t bin) { return ++counts[bin], bin; });
    }

    [[gnu::noinline]] SHOAL_DETAIL_FLATTEN static void scatter(std::span<const Item> items, const std::uint16_t* bins,
                                                               std::uint32_t* __restrict cursors,
                                                               Item* __restrict sorted) noexcept {
        in_rounds(
            items.size(), [&](std::size_t i, std::size_t) { return bins[i]; },
            [&](std::size_t, std::size_t bin) { return cursors[bin]++; },
            [&](std::size_t i, std::size_t position) { return sorted[position] = items[i], position; });
    }

    /// Sorts exactly each bin that has more than `tolerated` items and lies in several slabs.
    [[gnu::noinline]] static void sort_bins_at_cuts(std::span<Item> items, std::span<const std::uint32_t> ends,
                                                    std::size_t slabs, const Cut& cut, std::size_t tolerated) {
        std::size_t sorted_to = 0;
        for (std::size_t slab = 1; slab < slabs; ++slab) {
            const auto end = std::ranges::upper_bound(ends, start_of(slab, slabs, items.size()));
            const std::size_t first = end != ends.begin() ? end[-1] : 0;
            if (*end - first > tolerated && std::exchange(sorted_to, *end) != *end) {
                std::ranges::sort(items.subspan(first, *end - first), {}, [&cut](const Item& item) {
                    return std::pair(item.point[cut.axis] * std::copysign(Real{1}, cut.bins_per_unit), item.member);
                });
            }
        }
    }
};

} // namespace shoal::detail
