#pragma once

// A stable counting sort of points by one coordinate, into equal bins.

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/spatial/detail/pairs/groups.hpp>

namespace shoal::detail {

/// Fewer items than this aren't worth sharing between threads.
inline constexpr std::size_t fewest_shared_items = 8192;

template <class Real, std::size_t Dim>
class CountingSort {
    using Item = typename Groups<Real, Dim>::Item;

public:
    static constexpr std::size_t most_bins = 2048;

    /// The first bin starts at `from`, and the last ends at `to`, which may be lower. They also take all that is
    /// beyond.
    struct Bins {
        std::size_t axis;
        std::size_t count;
        Real from;
        Real to;
    };

    /// `item_bins` has room for a number for each item.
    // NOLINTNEXTLINE(*-member-init, clang-analyzer-optin.cplusplus.UninitializedObject): `count` fills the ends.
    CountingSort(std::span<const Item> items, std::uint16_t* item_bins, const LoopRunner& runner) noexcept
        : items_(items), item_bins_(item_bins), runner_(runner),
          pieces_(std::clamp<std::size_t>(items.size() / fewest_shared_items, 1, most_pieces)) {}

    /// Finds each item's bin. Returns the fullest bin, and how many it has.
    std::pair<std::size_t, std::size_t> count(const Bins& bins) {
        bin_count_ = bins.count;
        earlier_.resize((pieces_ - 1) * bins.count);
        for_each_piece([&](std::span<const Item> part, std::uint16_t* its_bins, std::uint32_t* counts) {
            on_best_simd([=] { find_bins(bins, part, its_bins); });
            std::fill_n(counts, bins.count, 0);
            in_rounds(
                part.size(), [=](std::size_t i, std::size_t) { return its_bins[i]; },
                [=](std::size_t, std::size_t bin) { return ++counts[bin], bin; });
        });
        std::uint32_t position = 0;
        std::uint64_t fullest = 0;
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            const std::uint32_t start = position;
            for (std::size_t piece = 0; piece + 1 < pieces_; ++piece) {
                position += std::exchange(earlier_[(piece * bins.count) + bin], position);
            }
            position += std::exchange(ends_[bin], position);
            fullest = std::max(fullest, (std::uint64_t{position - start} * most_bins) + bin);
        }
        return {fullest % most_bins, fullest / most_bins};
    }

    /// Comes after `count`. Returns where each bin ends.
    std::span<const std::uint32_t> scatter(Item* sorted) {
        for_each_piece([=](std::span<const Item> part, const std::uint16_t* its_bins, std::uint32_t* cursors) {
            in_rounds(
                part.size(), [=](std::size_t i, std::size_t) { return its_bins[i]; },
                [=](std::size_t, std::size_t bin) { return cursors[bin]++; },
                [=](std::size_t i, std::size_t position) { return sorted[position] = part[i], position; });
        });
        return {ends_.data(), bin_count_};
    }

private:
    static constexpr std::size_t most_pieces = 64;

    static void find_bins(const Bins bins, std::span<const Item> items, std::uint16_t* __restrict found) noexcept {
        const auto last = static_cast<Real>(bins.count - 1);
        const Real scale = (last + 1) / (bins.to - bins.from);
        for (std::size_t i = 0; i < items.size(); ++i) {
            // Picking the coordinate by its value vectorises, where picking it by its address would not.
            const std::array<Real, 3> point{items[i].point[0], items[i].point[1], items[i].point[Dim - 1]};
            const Real later = bins.axis == 1 ? point[1] : point[2];
            const Real at = ((bins.axis == 0 ? point[0] : later) - bins.from) * scale;
            const Real from_first = at > 0 ? at : 0; // That takes the NaN of an empty or infinite span too.
            found[i] = static_cast<std::uint16_t>(static_cast<std::int32_t>(from_first < last ? from_first : last));
        }
    }

    /// The last piece's cursors are the ones that end up at the ends of the bins.
    void for_each_piece(const auto& task) {
        const auto take = [&](std::size_t piece) {
            const std::size_t first = piece * items_.size() / pieces_;
            task(items_.subspan(first, ((piece + 1) * items_.size() / pieces_) - first), item_bins_ + first,
                 piece + 1 < pieces_ ? &earlier_[piece * bin_count_] : ends_.data());
        };
        pieces_ == 1 ? take(0) : runner_.run(pieces_, take);
    }

    /// Passes each i below `count` through `stages`, each of which gets i and what the one before returned. Several go
    /// through a stage before any goes on. Some machines let no load overtake a store whose address is not known yet,
    /// and each item would then wait for the one before.
    SHOAL_DETAIL_FLATTEN static void in_rounds(std::size_t count,
                                               const std::invocable<std::size_t, std::size_t> auto... stages) noexcept {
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

    std::span<const Item> items_;
    std::uint16_t* item_bins_;
    const LoopRunner& runner_;
    std::size_t pieces_;
    std::size_t bin_count_ = 0;
    Buffer<std::uint32_t> earlier_;
    std::array<std::uint32_t, most_bins> ends_;
};

} // namespace shoal::detail
