#pragma once

#include <cstddef>
#include <optional>

#include <sched.h>

namespace shoal::bench {

/// Keeps the calling thread on one core for as long as it lives.
class PinnedThread {
public:
    /// `core` indexes the cores that the thread may use, and wraps around. With none, the thread is not pinned.
    explicit PinnedThread(std::optional<std::size_t> core);
    PinnedThread(const PinnedThread&) = delete;
    PinnedThread& operator=(const PinnedThread&) = delete;
    ~PinnedThread();

private:
    cpu_set_t allowed_{};
};

} // namespace shoal::bench
