#pragma once

// Runs the tasks of a search in parallel, and commits their results in order.

#include "plan_runner.hpp"

namespace shoal::detail {

struct SinkFactory {
    /// Makes one task's sink. Its argument is true if the task runs on the caller's thread, after all earlier ones were
    /// committed.
    FunctionRef<std::unique_ptr<TupleSink>(bool)> make_sink;
    /// The sinks buffer their tuples, so fewer tasks may run ahead.
    bool keeps_tuples = false;
    /// If set, the search runs on the caller's thread alone.
    RowsByStep* rows_by_step = nullptr;
};

/// Runs a plan's tasks on the search's threads, and commits their results in order.
void drive(const Search& search, const Chain& plan, const Pins& pins, const SinkFactory& sinks);

} // namespace shoal::detail
