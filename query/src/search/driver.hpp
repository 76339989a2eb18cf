#pragma once

#include "machine.hpp"

namespace shoal::detail {

struct Gathering {
    /// Its argument says that the piece runs on the caller's thread, after all earlier ones were handed in.
    FunctionRef<std::unique_ptr<Gatherer>(bool)> make_gatherer;
    /// Gatherers keep their tuples, so fewer pieces may run ahead.
    bool keeps_tuples = false;
    /// If set, the search runs on the caller's thread alone.
    RowsByStep* rows_by_step = nullptr;
};

/// Runs a plan's pieces on the search's threads, and hands them in in order.
void drive(const Search& search, const Chain& plan, const Pins& pins, const Gathering& gathering);

} // namespace shoal::detail
