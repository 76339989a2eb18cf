#include "forks.hpp"

#include <atomic>
#include <filesystem>

#include <pthread.h>

namespace shoal::detail {
namespace {

std::atomic<bool> had_threads_at_fork = false;
std::atomic<bool> lost_threads = false;

/// oneTBB can't be asked whether it has started workers, so any other thread counts, and so does not knowing.
void count_threads_before_fork() noexcept {
    try {
        had_threads_at_fork = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) != 1;
    } catch (const std::exception&) {
        had_threads_at_fork = true;
    }
}

void note_fork_in_child() noexcept {
    if (had_threads_at_fork) {
        lost_threads = true;
    }
}

// At load time, since the host may start oneTBB's workers and fork before it makes any schedule.
[[maybe_unused]] const int fork_handlers = pthread_atfork(count_threads_before_fork, nullptr, note_fork_in_child);

} // namespace

bool has_lost_threads() noexcept { return lost_threads.load(std::memory_order_relaxed); }

} // namespace shoal::detail
