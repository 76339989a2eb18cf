#pragma once

#include <oneapi/tbb/global_control.h>

#include <optional>

namespace shoal::harness {

/// The library leaves oneTBB's limit to its host, which here is the harness. 0 leaves it at one thread per core.
class ThreadLimit {
public:
    explicit ThreadLimit(std::size_t threads) {
        if (threads != 0) {
            limit_.emplace(tbb::global_control::max_allowed_parallelism, threads);
        }
    }

private:
    std::optional<tbb::global_control> limit_;
};

} // namespace shoal::harness
