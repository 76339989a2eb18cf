#pragma once

#include "command/graph.hpp"

namespace shoal::harness::command {

struct QueryOptions {
    GraphFiles files;
    std::string text;
    bool counts = false;
    bool explains = false;
    /// 0 for one per core.
    std::size_t threads = 0;
};

/// `shoal query`. The answer goes to `out`, and notes on the input to `notes`.
void query(const QueryOptions& options, std::ostream& out, std::ostream& notes);

} // namespace shoal::harness::command
