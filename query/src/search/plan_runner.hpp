#pragma once

// Runs one task of a search. It backtracks a batch at a time: a step hands each full batch to the next step, and goes
// on when that call returns. So each step is a tight loop over columns, and memory is one batch per step however many
// tuples there are.

#include "keep_passing.hpp"
#include "lists.hpp"
#include "search.hpp"
#include "search_task.hpp"

#include <functional>
#include <unordered_map>

namespace shoal::detail {

/// For `explain`: how many rows have left each step.
using RowsByStep = std::unordered_map<const Step*, std::uint64_t>;

class PlanRunner {
public:
    PlanRunner(const Search& search, PathCachePool& path_caches, TupleSink& sink, RowsByStep* rows_by_step) noexcept
        : search_(search), path_caches_(path_caches), slots_(search.pattern().names.size()), sink_(sink),
          rows_by_step_(rows_by_step), work_at_clock_check_(search.deadline ? 0 : SIZE_MAX) {}

    // Each appends what it leaves undone to `rest`, in order, and returns false if the sink ended the search.
    bool start(const Chain& plan, const Pins& pins, std::vector<SearchTask>& rest);
    bool resume(const SearchTask& task, std::vector<SearchTask>& rest);

private:
    enum class Flow : std::uint8_t { go, pause, stop };

    /// A batch's memory, for as long as a step needs it.
    class Frame {
    public:
        explicit Frame(PlanRunner& plan_runner);
        Frame(const Frame&) = delete;
        Frame& operator=(const Frame&) = delete;
        ~Frame() { --plan_runner_.frames_in_use_; }

        RowBatch batch;

    private:
        PlanRunner& plan_runner_;
    };

    /// A search that is nested in a step, and runs to its end.
    struct Nested {
        /// How many tuples it has found for each outer row.
        std::uint64_t* tallies;
        bool needs_just_one;
        /// If set, it ends at its first tuple, which counts only if it equals this row in `witness_slots`.
        const RowBatch* witness = nullptr;
        std::size_t witness_row = 0;
        SlotSet witness_slots = 0;
    };

    class Expansion;

    /// Every loop asks this, nested ones too, so it is also where a deadline is noticed.
    [[nodiscard]] bool is_spent() {
        if (work_ >= work_at_clock_check_) [[unlikely]] {
            check_deadline();
        }
        return nested_ == nullptr && work_ >= budget_;
    }
    void check_deadline();
    /// Scales the number of rows that this run's budget sufficed for to the budget of a whole task.
    [[nodiscard]] std::size_t per_task(std::size_t done) const noexcept { return done * (work_per_task / budget_); }

    bool end_task(Flow flow);
    Flow enter(const Step& step, RowBatch& batch);
    /// Passes a step's output to the next step.
    Flow leave(const Step& step, RowBatch& batch);
    Flow fork(const Step& step, const RowBatch& batch);
    Flow finish(const RowBatch& batch);
    void defer_rows(const Step& step, const RowBatch& batch, std::size_t first, std::size_t done);
    void defer_list(const Step& step, const RowBatch& batch, std::size_t row, Indices list, std::size_t done);

    // The steps that bind, in binding_steps.cpp.
    Flow bind(const Step& step, RowBatch& batch);
    Flow bind_each(const Step& step, RowBatch& batch, const std::invocable<std::size_t> auto& list_of);
    /// `list_of(row, limit)` may cut a list short after about so many steps. A search that needs just one tuple asks
    /// for more only of the rows that have found none.
    Flow bind_lazily(const Step& step, const RowBatch& batch,
                     FunctionRef<PartialList(std::size_t, std::size_t)> list_of);
    Flow bind_part(const Step& step, const RowBatch& batch, Indices list);
    Flow scan(const Step& step, RowBatch& batch);
    Flow follow(const Step& step, RowBatch& batch);
    Flow expand(const Step& step, RowBatch& batch);
    Flow find_near(const Step& step, RowBatch& batch);
    PartialList near_list(const Step& step, std::uint32_t centre, std::size_t limit, Buffer<std::uint32_t>& found);

    // The steps that follow paths, in path_steps.cpp.
    Flow walk(const Step& step, RowBatch& batch);
    Flow check_path(const Step& step, RowBatch& batch);
    PathEnds& ends_from(const Step& step, std::uint32_t start);
    void test_ends(const Step& step, Indices entities, std::span<std::uint64_t> passes);
    PathCache& path_cache();

    // The steps that check, in check_steps.cpp.
    Flow check(const Step& step, RowBatch& batch);
    Flow check_test(const Step& step, RowBatch& batch);
    Flow check_near(const Step& step, RowBatch& batch);
    Flow check_nested(const Step& step, RowBatch& batch);
    void run_nested(const Step& step, const RowBatch& batch, std::size_t first, std::span<std::uint64_t> tallies);

    void keep_if(RowBatch& batch, const std::predicate<std::size_t> auto& passes) const {
        std::uint32_t* const kept = batch.column(slots_.spare);
        if (const std::size_t count = keep_passing(batch.size, std::identity{}, passes, kept); count != batch.size) {
            batch.keep(kept, count);
        }
    }

    /// For a step whose rows may each be a lot of work. `tally(first, tallies)` says how many tuples some rows stand
    /// for.
    Flow tally_in_slices(const Step& step, RowBatch& batch, std::size_t longest_slice,
                         FunctionRef<void(std::size_t, std::span<std::uint64_t>)> tally);
    Flow tally_rows(const Step& step, RowBatch& batch, const std::invocable<std::size_t> auto& tally_of) {
        return tally_in_slices(step, batch, 16, [&](std::size_t first, std::span<std::uint64_t> tallies) {
            std::ranges::generate(tallies, [&] { return std::uint64_t{tally_of(first++)}; });
        });
    }

    /// About 100 microseconds, since one unit is one row in one step.
    static constexpr std::size_t work_per_task = 100'000;
    /// The first task is shorter, since the other threads wait for it.
    static constexpr std::size_t work_at_start = work_per_task / 8;

    const Search& search_;
    PathCachePool& path_caches_;
    /// It is null until a path turns out to be long.
    std::unique_ptr<PathCache> path_cache_;
    ExtraSlots slots_;
    TupleSink& sink_;
    RowsByStep* rows_by_step_;
    std::size_t work_at_clock_check_;
    std::vector<SearchTask>* rest_ = nullptr;
    const SearchTask* task_ = nullptr;
    const Nested* nested_ = nullptr;
    std::size_t work_ = 0;
    std::size_t budget_ = work_per_task;
    SmallVector<Allocation, 8> frames_;
    std::size_t frames_in_use_ = 0;
    Intersector intersector_;
};

} // namespace shoal::detail
