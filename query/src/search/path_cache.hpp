#pragma once

// What a search remembers about long paths, so that rows can share the work of following them.

#include "path_ends.hpp"
#include "planning/plan.hpp"
#include "reachability.hpp"

#include <map>
#include <mutex>

namespace shoal::detail {

/// What the steps of a search have found out about long paths. It only saves time, and serves one thread at a time.
struct PathCache {
    std::map<const Step*, PathEnds> ends;
    std::map<const TypeInfo*, Reachability> reachability;
};

/// Passes caches on from one task to a later one, so that there are no more of them than threads.
class PathCachePool {
public:
    [[nodiscard]] std::unique_ptr<PathCache> take() {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) {
            return std::make_unique<PathCache>();
        }
        std::unique_ptr<PathCache> cache = std::move(idle_.back());
        idle_.pop_back();
        return cache;
    }

    void give_back(std::unique_ptr<PathCache> cache) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(cache));
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<PathCache>> idle_;
};

} // namespace shoal::detail
