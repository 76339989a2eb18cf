#pragma once

// A task is a part of a search that any thread can run by itself: some rows, and the step that they go to next. A task
// that uses up its budget of work stops, and leaves what remains at each of its steps as further tasks. Work is counted
// and never timed, so the tasks are the same on any number of threads.

#include "planning/plan.hpp"
#include "row_batch.hpp"

namespace shoal::detail {

using SharedIndices = std::shared_ptr<const Buffer<std::uint32_t>>;

struct SearchTask {
    const Step* step;
    /// The live columns, each of `saved_rows` cells.
    SharedIndices saved;
    SlotSet live;
    std::size_t saved_rows;
    std::size_t first_row;
    std::size_t end_row;
    /// If not empty, the task is one row, and this is its part of the step's list for that row.
    Indices list{};              // NOLINT(readability-redundant-member-init): it may be left out.
    SharedIndices list_memory{}; // NOLINT(readability-redundant-member-init)

    void load(RowBatch& batch) const noexcept;
};

/// Copies the rows from `first` up to `last`.
[[nodiscard]] SearchTask make_task(const Step* step, const RowBatch& batch, std::size_t first, std::size_t last);

/// Splits a task by its list, or else by its rows, and appends the parts. `done` is how many of those one budget
/// sufficed for.
void add_in_parts(const SearchTask& task, std::size_t done, std::vector<SearchTask>& tasks);

} // namespace shoal::detail
