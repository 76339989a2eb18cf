#pragma once

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <array>
#include <concepts>
#include <span>

namespace shoal::detail {

/// A batch's commands, and then its deaths, are cut into ranges of this many, for one task each.
inline constexpr std::size_t items_per_task = 256;

/// As `runner.run`, but a lone task is called in place.
template <std::invocable<std::size_t> Task>
void run_tasks(const LoopRunner& runner, std::size_t count, const Task& task) {
    count == 1 ? task(0) : runner.run(count, task);
}

/// Calls `visit(i)` for those of one task's items for which `is_chosen(i)`. They are listed first, since a branch on
/// each would be mispredicted where commands of several kinds are mixed.
void for_each_chosen(std::size_t first, std::size_t end, const std::predicate<std::size_t> auto& is_chosen,
                     const std::invocable<std::uint32_t> auto& visit) {
    std::array<std::uint32_t, items_per_task> chosen; // NOLINT(*-member-init)
    std::size_t count = 0;
    for (; first < end; ++first) {
        chosen[count] = static_cast<std::uint32_t>(first);
        count += is_chosen(first) ? 1 : 0;
    }
    for (std::size_t i = 0; i < count; ++i) {
        visit(chosen[i]);
    }
}

/// The output of a parallel pass: for each task, a list of at most `items_per_task` items. The order of the tasks and
/// then of each list is the order of the pass's input, whichever threads ran it.
template <class Item>
class TaskLists {
public:
    /// Fills one task's list.
    class Writer {
    public:
        Writer(TaskLists& lists, std::size_t task) noexcept
            : first_(&lists.items_[task * items_per_task]), end_(first_), size_(lists.sizes_[task]) {}
        Writer(const Writer&) = delete;
        Writer& operator=(const Writer&) = delete;
        ~Writer() { size_ = static_cast<std::uint32_t>(end_ - first_); }

        Item& add(const Item& item) noexcept { return *end_++ = item; }

    private:
        Item* first_;
        Item* end_;
        std::uint32_t& size_;
    };

    /// For a pass over `inputs` items. Each task must then make a `Writer`.
    void start(std::size_t inputs) {
        task_count_ = divide_up(inputs, items_per_task);
        grow_to(items_, inputs);
        grow_to(sizes_, task_count_);
    }

    [[nodiscard]] std::size_t task_count() const noexcept { return task_count_; }
    [[nodiscard]] std::span<Item> operator[](std::size_t task) noexcept {
        return {&items_[task * items_per_task], sizes_[task]};
    }
    template <std::invocable<Item&> Visit>
    void for_each(const Visit& visit) {
        for (std::size_t task = 0; task < task_count_; ++task) {
            for (Item& item : (*this)[task]) {
                visit(item);
            }
        }
    }

private:
    Buffer<Item> items_;
    Buffer<std::uint32_t> sizes_;
    std::size_t task_count_ = 0;
};

/// Decides when working memory is given back. That of a large job is kept only while such jobs keep coming, so a
/// burst during set-up holds none for the rest of the run.
class MemoryPolicy {
public:
    /// Call it after each job.
    [[nodiscard]] bool should_free(std::size_t items) noexcept {
        constexpr std::size_t always_kept = 16'384;
        constexpr unsigned patience = 16;
        most_ = std::max(most_, items);
        if (most_ <= always_kept) {
            return false;
        }
        const bool is_large = items >= most_ / 8;
        const bool is_first = is_large && small_jobs_ >= patience;
        small_jobs_ = is_large ? 0 : small_jobs_ + 1;
        most_ = is_first || small_jobs_ >= patience ? 0 : most_;
        return most_ == 0;
    }

private:
    std::size_t most_ = 0;
    /// How many have come since the last large one.
    unsigned small_jobs_ = UINT16_MAX;
};

} // namespace shoal::detail
