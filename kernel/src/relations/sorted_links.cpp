#include "link_table.hpp"

#include <shoal/kernel/detail/support/bucket_sort.hpp>

#include <algorithm>
#include <mutex>
#include <tuple>

namespace shoal::detail {
namespace {

constexpr std::size_t links_per_task = 16'384;
/// With more edits than one in this many links, sorting afresh is less work.
constexpr std::size_t most_edited = 16;

struct FarEnds {
    [[nodiscard]] std::uint32_t get(std::size_t link) const noexcept { return unsorted[link]; }
    void put(std::size_t position, std::uint32_t far, std::uint32_t /*index*/) const noexcept {
        sorted[position] = far;
    }

    const std::uint32_t* unsorted;
    std::uint32_t* sorted;
};

std::uint32_t signature_of(Indices list) noexcept {
    // A longer list would set most bits anyway.
    constexpr std::size_t longest = 64;
    std::uint32_t signature = list.size() > longest ? ~0U : 0;
    for (const std::uint32_t far : list.first(list.size() > longest ? 0 : list.size())) {
        signature |= SortedLinkView::signature_bit(far);
    }
    return signature;
}

} // namespace

void SortedLinks::note_edit(std::uint32_t near, std::uint32_t far, bool is_attached) noexcept {
    is_current_.store(false, std::memory_order_relaxed);
    is_followed_ = edits_.size() < edits_.capacity();
    if (is_followed_) {
        edits_.push_back({near, far, static_cast<std::uint32_t>(edits_.size()), is_attached});
    }
}

SortedLinkView SortedLinks::view() const noexcept {
    SortedLinkView view;
    view.starts_ = starts_.data();
    view.lengths_ = lengths_.data();
    view.signatures_ = signatures_.data();
    view.pool_ = pool_.data();
    view.first_ = first_;
    view.count_ = count_;
    view.groups_ = groups_;
    return view;
}

void SortedLinks::drop() noexcept {
    is_followed_ = false;
    is_current_.store(false, std::memory_order_relaxed);
    for (Buffer<std::uint32_t>* numbers : {&starts_, &lengths_, &signatures_, &pool_}) {
        *numbers = Buffer<std::uint32_t>();
    }
    edits_ = std::vector<Edit>();
}

void SortedLinks::catch_up_alone(const LinkTable& table, LinkEnd end, const LoopRunner& runner) {
    const std::scoped_lock lock(mutex_);
    if (is_current_.load(std::memory_order_relaxed)) {
        return;
    }
    // If anything below throws, the next call starts afresh.
    if (!std::exchange(is_followed_, false) || !patch(table, end)) {
        rebuild(table, end, runner);
    }
    groups_.clear();
    for (std::uint32_t group = 0; group < linked_in_group_.size(); ++group) {
        if (linked_in_group_[group] != 0) {
            groups_.push_back((first_ / group_size) + group);
        }
    }
    edits_.clear();
    edits_.reserve(std::bit_ceil(64 + (table.size() / most_edited)));
    is_followed_ = true;
    is_current_.store(true, std::memory_order_release);
}

/// Adds empty lists, up to whole groups.
void SortedLinks::cover(std::size_t count) {
    const std::size_t kept = count_;
    count_ = static_cast<std::uint32_t>(std::min<std::size_t>(round_up(count, group_size), not_found - first_));
    for (Buffer<std::uint32_t>* numbers : {&starts_, &lengths_, &signatures_}) {
        numbers->resize(kept);
        numbers->resize(count_ + slack, numbers == &starts_ ? not_found : 0);
    }
    linked_in_group_.resize(divide_up(count_, group_size));
}

void SortedLinks::rebuild(const LinkTable& table, LinkEnd end, const LoopRunner& runner) {
    Buffer<std::uint32_t> keys(table.id_count());
    Buffer<std::uint32_t> fars(keys.size());
    std::vector<std::array<std::uint32_t, 2>> bounds(divide_up(keys.size(), links_per_task));
    run_in_pieces(runner, keys.size(), links_per_task, [&](std::size_t first, std::size_t last) {
        std::uint32_t lowest = not_found;
        std::uint32_t past_highest = 0;
        for (auto link = static_cast<LinkId>(first); link < last; ++link) {
            keys[link] = table.is_attached(link) ? table.entity(link, end).index : not_found;
            fars[link] = table.entity(link, opposite(end)).index;
            lowest = std::min(lowest, keys[link]);
            past_highest = std::max(past_highest, keys[link] + 1);
        }
        bounds[first / links_per_task] = {lowest, past_highest};
    });
    std::uint32_t lowest = not_found;
    std::uint32_t past_highest = 0;
    for (const auto [low, past] : bounds) {
        lowest = std::min(lowest, low);
        past_highest = std::max(past_highest, past);
    }
    first_ = std::min(lowest, past_highest) / group_size * group_size;
    count_ = 0;
    cover(past_highest - first_);
    // Free links go into a last bucket.
    std::ranges::transform(keys, keys.begin(), [first = first_, count = count_](std::uint32_t key) {
        return std::min(key - first, count);
    });

    resize_for_overwrite(pool_, keys.size() + slack);
    BucketSort buckets;
    buckets.sort(keys, std::size_t{count_} + 1, runner, FarEnds{fars.data(), pool_.data()});
    const Indices starts = buckets.starts();
    run_in_pieces(runner, count_, group_size, [&](std::size_t first, std::size_t last) {
        std::uint32_t linked = 0;
        for (std::size_t index = first; index < last; ++index) {
            const std::span list(&pool_[starts[index]], starts[index + 1] - starts[index]);
            if (!list.empty()) {
                std::ranges::sort(list);
                starts_[index] = list.size() == 1 ? list.front() : starts[index];
                lengths_[index] = static_cast<std::uint32_t>(list.size());
                signatures_[index] = signature_of(list);
                ++linked;
            }
        }
        linked_in_group_[first / group_size] = linked;
    });
    pool_.resize(starts[count_]);
    pool_.resize(pool_.size() + slack, 0);
}

bool SortedLinks::patch(const LinkTable& table, LinkEnd end) {
    const auto [lowest, highest] = std::ranges::minmax(edits_, {}, &Edit::near);
    // Lists that grow leave their old places unused.
    if (lowest.near < first_ || pool_.size() > (3 * table.size()) + 1024 || table.size() > not_found / 8) {
        return false;
    }
    cover(std::max<std::size_t>(count_, std::size_t{highest.near} - first_ + 1));
    if (end == as_source && table.rules().exclusive) {
        for (const Edit& edit : edits_) {
            set_list(edit.near, {&edit.far, edit.is_attached ? 1U : 0U});
        }
        return true;
    }
    std::ranges::sort(edits_, {}, [](const Edit& edit) { return std::tie(edit.near, edit.far, edit.number); });
    Buffer<std::uint32_t> merged;
    for (auto first = edits_.begin(); first != edits_.end();) {
        const auto last = std::find_if(first, edits_.end(), [&](const Edit& edit) { return edit.near != first->near; });
        merge({first, last}, merged);
        set_list(first->near, merged);
        first = last;
    }
    return true;
}

/// The edits are one entity's, by far end and then by age.
void SortedLinks::merge(std::span<const Edit> edits, Buffer<std::uint32_t>& merged) const {
    const Indices old = view().of(edits.front().near);
    auto next = old.begin();
    merged.clear();
    for (const Edit& edit : edits) {
        const auto after = std::upper_bound(next, old.end(), edit.far);
        merged.insert(merged.end(), next, after);
        next = after;
        if (!merged.empty() && merged.back() == edit.far) {
            merged.pop_back();
        }
        if (edit.is_attached) {
            merged.push_back(edit.far);
        }
    }
    merged.insert(merged.end(), next, old.end());
}

void SortedLinks::set_list(std::uint32_t near, Indices list) {
    std::uint32_t& start = starts_[near - first_];
    std::uint32_t& length = lengths_[near - first_];
    if (list.size() <= 1) {
        start = list.empty() ? not_found : list.front();
    } else {
        if (list.size() > length) {
            const std::size_t used = pool_.size() - slack;
            start = length > 1 && start + length == used ? start : static_cast<std::uint32_t>(used);
            pool_.resize(start + list.size() + slack, 0);
        }
        std::ranges::copy(list, &pool_[start]);
    }
    linked_in_group_[(near - first_) / group_size] += (list.empty() ? 0 : 1) - (length == 0 ? 0 : 1);
    length = static_cast<std::uint32_t>(list.size());
    signatures_[near - first_] = signature_of(list);
}

} // namespace shoal::detail
