#pragma once

// Groups for points that fill no volume, such as the shell of ghosts around a tile. A slab of those has a gap in it,
// and a group that spanned the gap would meet every member in between. So such groups are split, and stay partly empty.

#include "slab_sort.hpp"

namespace shoal::detail {

template <class Real, std::size_t Dim>
class LooseGroups {
    using Item = typename Groups<Real, Dim>::Item;

public:
    /// It overwrites all that `SlabSort` does.
    void arrange(std::span<Item> items, Item* spare, std::uint16_t* bins, const LoopRunner& runner) {
        items_.resize(items.size());
        std::vector<Side> sides(divide_up(items.size(), group_size));
        const auto take = [&](std::size_t group, std::span<const Item> its) {
            std::ranges::copy(its, &items_[group * group_size]);
            sides[group] = longest_side(its);
        };
        SlabSort<Real, Dim>::run(items, spare, bins, 0, take, runner);
        if (sides.empty()) {
            return;
        }
        std::vector<Side> ranked = sides;
        const auto median = ranked.begin() + (ranked.size() / 2);
        std::ranges::nth_element(ranked, median, {}, &Side::half_length);
        for (std::size_t first = 0; first < items_.size(); first += group_size) {
            add(std::span(items_).subspan(first, std::min(group_size, items_.size() - first)),
                sides[first / group_size], 3 * median->half_length);
        }
    }

    [[nodiscard]] std::span<const std::span<const Item>> groups() const noexcept { return groups_; }

private:
    struct Side {
        std::size_t axis = 0;
        Real middle = 0;
        Real half_length = 0;
    };

    static Side longest_side(std::span<const Item> items) noexcept {
        Side longest;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            Real low = items.front().point[axis] / 2;
            Real high = low;
            for (const Item& item : items) {
                low = std::min(low, item.point[axis] / 2);
                high = std::max(high, item.point[axis] / 2);
            }
            longest = high - low > longest.half_length ? Side{axis, low + high, high - low} : longest;
        }
        return longest;
    }

    // NOLINTNEXTLINE(misc-no-recursion): each level has fewer of one group's items.
    void add(std::span<Item> items, Side side, Real greatest_half_length) {
        std::size_t below = 0;
        for (Item& item : items.first(side.half_length > greatest_half_length ? items.size() : 0)) {
            item.point[side.axis] < side.middle ? std::swap(item, items[below++]) : void();
        }
        if (below == 0 || below == items.size()) {
            groups_.emplace_back(items);
            return;
        }
        for (const std::span<Item> half : {items.first(below), items.subspan(below)}) {
            add(half, longest_side(half), greatest_half_length);
        }
    }

    Buffer<Item> items_;
    std::vector<std::span<const Item>> groups_;
};

} // namespace shoal::detail
