#pragma once

// Searching, intersecting and following sorted lists of entity indices.

#include <shoal/kernel/detail/support/paged_array.hpp>
#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

#include <optional>
#include <vector>

namespace shoal::detail {

/// Searches a sorted list. It reads up to `SortedLinkView::slack` indices past the end, so a short list takes no
/// branch.
inline bool contains(Indices list, std::uint32_t index) noexcept {
    using Vector = xsimd::batch<std::int32_t>;
    constexpr std::size_t window = std::max<std::size_t>(8, Vector::size);
    static constexpr std::array<std::int32_t, SortedLinkView::slack> lanes{0, 1, 2,  3,  4,  5,  6,  7,
                                                                           8, 9, 10, 11, 12, 13, 14, 15};
    const std::uint32_t* first = list.data();
    std::size_t count = list.size();
    while (count > window) {
        const std::size_t half = count / 2;
        first += first[half] <= index ? half : 0;
        count -= half;
    }
    const auto found_in = [&](std::size_t lane) {
        return (Vector::load_unaligned(reinterpret_cast<const std::int32_t*>(first + lane)) ==
                Vector(static_cast<std::int32_t>(index))) &
               (Vector::load_unaligned(&lanes[lane]) < Vector(static_cast<std::int32_t>(count)));
    };
    return xsimd::any(found_in(0) | found_in(window - Vector::size));
}

/// Intersects lists whose first, the anchor, is often the same as last time. Once merging with it has cost as much as
/// marking it in a bitmap would, it is marked, and each index of another list then takes one test.
class Intersector {
public:
    /// `lists` may be reordered. Adds to `work` what a merge would have to read at the least.
    Indices intersect(std::span<Indices> lists, Buffer<std::uint32_t>& room, std::size_t& work);

private:
    [[nodiscard]] bool marks_anchor(Indices anchor, std::size_t merge_cost);
    std::size_t keep_marked(Indices list, std::uint32_t* kept) const noexcept;

    Indices anchor_;
    std::size_t spent_on_anchor_ = 0;
    /// Bit i stands for the index that is i above the first of these.
    Indices marked_;
    std::vector<std::uint64_t> bits_;
};

/// The start of a list, or all of it.
struct PartialList {
    Indices indices;
    bool is_whole;
};

/// What one entity reaches through any number of links, found breadth first and only as far as is asked.
class Walk {
public:
    Walk(SortedLinkView links, bool includes_start) noexcept : links_(links), includes_start_(includes_start) {}

    [[nodiscard]] std::uint32_t start() const noexcept { return start_; }
    /// How many entities it has left, and links it has followed, since that start.
    [[nodiscard]] std::size_t steps() const noexcept { return steps_; }

    // Each goes on from where the last call stopped if the start is the same, and adds its new steps to `work`.
    void start_at(std::uint32_t start, std::size_t& work);
    /// A list that is cut short is not empty.
    PartialList list(std::uint32_t start, std::size_t most_steps, std::size_t& work);
    /// Returns nothing if `most_steps` did not settle the question.
    std::optional<bool> reaches(std::uint32_t start, std::uint32_t goal, std::size_t most_steps, std::size_t& work);

private:
    void add(Indices indices, std::size_t& work);
    [[nodiscard]] bool has_seen(std::uint32_t index) const noexcept;

    SortedLinkView links_;
    bool includes_start_;
    std::uint32_t start_ = not_found;
    /// The entities reached so far. The links of those before `followed_` have been followed.
    std::vector<std::uint32_t> reached_;
    std::size_t followed_ = 0;
    std::size_t steps_ = 0;
    PagedArray<std::uint64_t> seen_;
};

} // namespace shoal::detail
