#pragma once

#include "timing/row.hpp"

#include <span>

namespace shoal::bench {

struct ReportOptions {
    bool as_json = false;
    /// Many short rounds see through a shared machine's changes of speed better than a few long ones.
    std::size_t most_rounds = 25;
};

/// Measures each row with its sides in alternation, and prints a table or one JSON object of the figures.
void report(std::span<const Row> rows, const ReportOptions& options);

/// Registers each side as a plain benchmark named ROW/SIDE.
void register_sides(const Row& row);

} // namespace shoal::bench
