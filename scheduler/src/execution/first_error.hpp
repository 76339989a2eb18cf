#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

namespace shoal::detail {

/// Of the exceptions of parallel tasks, keeps the one that a serial run would have met first. No exception ever
/// reaches oneTBB, whose cancellation would let other systems' loops return unfinished.
class FirstError {
public:
    /// Runs `task` unless one that comes earlier has thrown.
    void guard(std::size_t position, const auto& task) noexcept {
        if (position > position_.load(std::memory_order_relaxed)) {
            return;
        }
        try {
            task();
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            if (position < position_.load(std::memory_order_relaxed)) {
                position_.store(position, std::memory_order_relaxed);
                error_ = std::current_exception();
            }
        }
    }

    /// Call it once all tasks are done. It is then ready for new ones.
    void rethrow() {
        if (error_ != nullptr) {
            position_ = SIZE_MAX;
            std::rethrow_exception(std::exchange(error_, nullptr));
        }
    }

private:
    std::atomic<std::size_t> position_{SIZE_MAX};
    std::mutex mutex_;
    std::exception_ptr error_;
};

} // namespace shoal::detail
