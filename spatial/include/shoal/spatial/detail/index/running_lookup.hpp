#pragma once

// Detects a visitor that rebuilds the spatial hash which it is being called from.

#include <utility>

namespace shoal::detail {

/// Records, for as long as it lives, that this thread is in a lookup of a hash. A count in the hash itself would be a
/// cache line that all its readers write.
class RunningLookup {
public:
    explicit RunningLookup(const void* hash) noexcept : hash_(hash), outer_(std::exchange(innermost, this)) {}
    RunningLookup(const RunningLookup&) = delete;
    RunningLookup& operator=(const RunningLookup&) = delete;
    ~RunningLookup() { innermost = outer_; }

    [[nodiscard]] static bool is_in(const void* hash) noexcept {
        const RunningLookup* lookup = innermost;
        while (lookup != nullptr && lookup->hash_ != hash) {
            lookup = lookup->outer_;
        }
        return lookup != nullptr;
    }

private:
    static inline thread_local const RunningLookup* innermost = nullptr;

    const void* hash_;
    const RunningLookup* outer_;
};

} // namespace shoal::detail
