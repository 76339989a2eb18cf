#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace shoal::harness::command {

struct PairsOptions {
    std::string input;
    double radius = 0;
    std::vector<std::string> columns;
    /// One side for all axes, or one for each. If it is empty, the cell in the file is used.
    std::vector<double> box;
    std::optional<std::string> output;
    bool as_json = false;
};

/// `shoal pairs`. The count goes to `out`, and notes on the input to `notes`.
void pairs(const PairsOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::harness::command
