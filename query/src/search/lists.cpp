#include "lists.hpp"
#include "keep_passing.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

namespace shoal::detail {
namespace {

/// A list this many times longer than the other is searched rather than read through.
constexpr std::size_t lopsided = 16;

std::size_t keep_of(Indices list, const std::predicate<std::uint32_t> auto& passes, std::uint32_t* kept) noexcept {
    return keep_passing(list.size(), [list](std::size_t i) { return list[i]; }, passes, kept);
}

/// `kept` may be where `shorter` lies.
std::size_t keep_common(Indices shorter, Indices longer, std::uint32_t* kept) noexcept {
    if (longer.size() <= 8 || longer.size() > shorter.size() * lopsided) {
        return keep_of(shorter, [longer](std::uint32_t index) { return contains(longer, index); }, kept);
    }
    std::size_t count = 0;
    for (std::size_t i = 0, j = 0; i < shorter.size() && j < longer.size();) {
        const std::uint32_t a = shorter[i];
        const std::uint32_t b = longer[j];
        kept[count] = a;
        count += a == b ? 1 : 0;
        i += a <= b ? 1 : 0;
        j += b <= a ? 1 : 0;
    }
    return count;
}

} // namespace

Indices Intersector::intersect(std::span<Indices> lists, Buffer<std::uint32_t>& room, std::size_t& work) {
    std::swap(lists[1], *std::ranges::min_element(lists.subspan(1), {}, &Indices::size));
    const auto [shorter, longer] =
        std::minmax(lists[0], lists[1], [](Indices a, Indices b) { return a.size() < b.size(); });
    if (shorter.empty()) {
        return {};
    }
    work += shorter.size() * lists.size();
    if (room.size() <= shorter.size()) {
        resize_for_overwrite(room, (2 * shorter.size()) + 1);
    }
    const bool probes = lists[1].size() <= lists[0].size() * lopsided &&
                        marks_anchor(lists[0], 3 * std::min(longer.size(), shorter.size() * lopsided));
    std::size_t count = probes ? on_best_simd([&] { return keep_marked(lists[1], room.data()); })
                               : keep_common(shorter, longer, room.data());
    for (const Indices other : lists.subspan(2)) {
        count = keep_common({room.data(), count}, other, room.data());
    }
    return {room.data(), count};
}

bool Intersector::marks_anchor(Indices anchor, std::size_t merge_cost) {
    if (anchor.data() == marked_.data()) {
        return true;
    }
    spent_on_anchor_ = merge_cost + (anchor.data() == anchor_.data() ? spent_on_anchor_ : 0);
    anchor_ = anchor;
    const std::size_t words = (std::size_t{anchor.back() - anchor.front()} / 64) + 2;
    if (spent_on_anchor_ < (2 * anchor.size()) + ((words - std::min(words, bits_.size())) / 8)) {
        return false;
    }
    bits_.resize(std::max(words, bits_.size()));
    for (const std::uint32_t index : marked_) {
        bits_[(index - marked_.front()) / 64] = 0;
    }
    marked_ = anchor;
    for (const std::uint32_t index : anchor) {
        bits_[(index - anchor.front()) / 64] |= std::uint64_t{1} << ((index - anchor.front()) % 64);
    }
    return true;
}

std::size_t Intersector::keep_marked(Indices list, std::uint32_t* kept) const noexcept {
    const std::uint64_t* const bits = bits_.data();
    const std::uint32_t lowest = marked_.front();
    const std::size_t unmarked = marked_.back() - lowest + 1;
    const auto is_marked = [=](std::uint32_t index) {
        const std::size_t bit = clamped_offset(index, lowest, unmarked);
        return ((bits[bit / 64] >> (bit % 64)) & 1U) != 0;
    };
    return keep_of(list, is_marked, kept);
}

bool Walk::has_seen(std::uint32_t index) const noexcept { return ((seen_.get(index / 64) >> (index % 64)) & 1U) != 0; }

void Walk::add(Indices indices, std::size_t& work) {
    steps_ += 1 + indices.size();
    work += 4 * (1 + indices.size());
    for (const std::uint32_t index : indices) {
        if (!has_seen(index)) {
            seen_.reserve(index / 64);
            reached_.push_back(index);
            seen_[index / 64] |= std::uint64_t{1} << (index % 64);
        }
    }
}

void Walk::start_at(std::uint32_t start, std::size_t& work) {
    if (std::exchange(start_, start) != start) {
        for (const std::uint32_t index : reached_) {
            seen_[index / 64] = 0;
        }
        reached_.clear();
        followed_ = 0;
        steps_ = 0;
        add(includes_start_ ? Indices(&start, 1) : links_.of(start), work);
    }
}

PartialList Walk::list(std::uint32_t start, std::size_t most_steps, std::size_t& work) {
    const bool is_whole = reaches(start, not_found, most_steps, work).has_value();
    return {reached_, is_whole};
}

std::optional<bool> Walk::reaches(std::uint32_t start, std::uint32_t goal, std::size_t most_steps, std::size_t& work) {
    start_at(start, work);
    for (; followed_ < reached_.size() && !has_seen(goal); ++followed_) {
        const Indices next = links_.of(reached_[followed_]);
        if (!next.empty() && steps_ + next.size() >= most_steps) {
            return std::nullopt;
        }
        add(next, work);
    }
    return has_seen(goal);
}

} // namespace shoal::detail
