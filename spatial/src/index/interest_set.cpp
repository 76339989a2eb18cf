// The difference between two sets of entities. The sets are small and in random order, so a branch per comparison would
// often be mispredicted, and the code here avoids them.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/spatial/interest_set.hpp>

#include <algorithm>
#include <array>

namespace shoal {
namespace {

constexpr std::size_t most_ranked = 128;

/// Sorts by counting, for each entity, how many have a lower index. No two have the same, since all are alive at once.
void sort_by_rank(std::span<Entity> entities) noexcept {
    using Eight = std::uint32_t __attribute__((vector_size(32)));
    std::array<Entity, most_ranked> unsorted;
    std::ranges::copy(entities, unsorted.begin());
    for (std::size_t first = 0; first < entities.size(); first += 8) {
        Eight indices{};
        for (std::size_t lane = 0; lane < 8; ++lane) {
            indices[lane] = unsorted[first + lane].index;
        }
        Eight ranks{};
        for (const Entity other : std::span(unsorted).first(entities.size())) {
            ranks -= __builtin_bit_cast(Eight, other.index < indices);
        }
        for (std::size_t lane = 0; lane < std::min<std::size_t>(8, entities.size() - first); ++lane) {
            entities[ranks[lane]] = unsorted[first + lane];
        }
    }
}

} // namespace

void InterestSet::take_found() {
    // All memory comes first, so that running out leaves the lists as they were.
    for (std::vector<Entity>* list : {&members_, &entered_, &left_}) {
        list->reserve(found_.capacity());
    }
    left_.reserve(members_.size());
    for (const std::vector<Entity>* list : {&members_, &entered_, &left_}) {
        detail::fetch_soon(list->data());
    }
    if (found_.size() <= most_ranked) {
        detail::on_best_simd([this] { sort_by_rank(found_); });
    } else {
        std::ranges::sort(found_);
    }

    entered_.resize(found_.size());
    left_.resize(members_.size());
    auto now = found_.begin();
    auto before = members_.begin();
    auto entered = entered_.begin();
    auto left = left_.begin();
    while (now != found_.end() && before != members_.end()) {
        const std::uint64_t new_order = detail::order_of(*entered = *now);
        const std::uint64_t old_order = detail::order_of(*left = *before);
        entered += new_order < old_order ? 1 : 0;
        left += old_order < new_order ? 1 : 0;
        now += new_order <= old_order ? 1 : 0;
        before += old_order <= new_order ? 1 : 0;
    }
    entered_.erase(std::copy(now, found_.end(), entered), entered_.end());
    left_.erase(std::copy(before, members_.end(), left), left_.end());
    members_.assign(found_.begin(), found_.end());
}

void InterestSet::serialize(Archive& archive) { archive(members_, entered_, left_); }

} // namespace shoal
