#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <sys/resource.h>

namespace shoal::harness {

using WatchClock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// What a piece of work has cost its thread. Time that the system gave to others meanwhile doesn't count, or a busy
/// machine would starve the page. A wait of the work's own does.
class WorkTimer {
public:
    [[nodiscard]] Seconds cost() const noexcept {
        return waits() == waits_ ? processor_time() - processor_time_ : WatchClock::now() - start_;
    }

private:
    static long waits() noexcept {
        rusage usage{};
        getrusage(RUSAGE_THREAD, &usage);
        return usage.ru_nvcsw;
    }

    static Seconds processor_time() noexcept {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    }

    WatchClock::time_point start_ = WatchClock::now();
    Seconds processor_time_ = processor_time();
    long waits_ = waits();
};

/// A token bucket, which keeps one kind of work to a share of the time on the wall.
class TimeBudget {
public:
    /// What goes unused is saved up, to `burst` at most.
    constexpr TimeBudget(double share, Seconds burst) noexcept : share_(share), burst_(burst) {}

    [[nodiscard]] bool allows(WatchClock::time_point now) const noexcept { return now >= paid_off_at_; }

    void charge(WatchClock::time_point now, Seconds cost) noexcept {
        paid_off_at_ = std::max(paid_off_at_, now - time_to_earn(burst_)) + time_to_earn(cost);
    }

private:
    [[nodiscard]] WatchClock::duration time_to_earn(Seconds cost) const noexcept {
        return std::chrono::duration_cast<WatchClock::duration>(cost / share_);
    }

    double share_;
    Seconds burst_;
    WatchClock::time_point paid_off_at_ = WatchClock::time_point::min();
};

} // namespace shoal::harness
