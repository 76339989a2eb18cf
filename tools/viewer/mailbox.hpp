#pragma once

// Where the server's threads and the run's thread meet. The server never touches the world: it leaves jobs here, and
// the run does them between two steps, as far as their budgets allow. The run never waits for the network.

#include "viewer/messages.hpp"
#include "viewer/time_budget.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <optional>
#include <shoal/kernel/detail/support/function_ref.hpp>

namespace shoal::harness {

class Mailbox {
public:
    /// Only the run's thread touches a job's budget. With none, the job is done at the next chance.
    struct Job {
        std::function<Reply()> work;
        TimeBudget* budget;
    };

    Mailbox(std::uint64_t step, bool is_paused)
        : is_paused_(is_paused), is_paused_by_start_(is_paused), has_news_(is_paused), step_(step) {}

    // For the server's threads.
    /// Waits for the reply. If the job has not begun after a while, it is taken back.
    [[nodiscard]] Reply post(Job job);
    /// Waits until the version is not `seen`, or the time is up.
    [[nodiscard]] ViewerJson status(std::uint64_t seen, Seconds patience);
    void pause(std::uint64_t after_steps);
    void resume();
    /// Makes each step take so long at least.
    void slow_down(Seconds step_time);
    /// The page has all that it wants of a run that has ended.
    void leave();

    // For the run's thread.
    /// Does the jobs that are due, and stays for as long as the page holds the run, unless a signal comes or the page
    /// vanishes. `on_rest` comes first in that case. Returns whether it has spent any time.
    bool attend(std::uint64_t step, WatchClock::time_point now, detail::FunctionRef<void()> on_rest);
    /// Tells the page, and gives one that is there a moment to fetch the last state, unless the run has failed.
    void close(const std::string& message, bool has_failed);
    /// Whether a page has asked for anything just now.
    [[nodiscard]] bool is_watched(WatchClock::time_point now) const noexcept;
    /// Whether time costs the run nothing.
    [[nodiscard]] bool is_at_rest() const noexcept { return is_at_rest_; }

private:
    struct Letter {
        Job job;
        std::optional<Reply> reply;
    };
    using Lock = std::unique_lock<std::mutex>;

    bool do_due_jobs(Lock& lock, WatchClock::time_point now);
    /// Whether the page wants the next step to wait.
    [[nodiscard]] bool holds(WatchClock::time_point now) const noexcept;
    void release_if_abandoned(WatchClock::time_point now);
    void announce();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::list<Letter*> waiting_;
    std::uint64_t version_ = 1;
    bool is_paused_;
    /// That pause is no page's, so it outlasts them all.
    bool is_paused_by_start_;
    /// How many steps a paused run may take.
    std::uint64_t steps_granted_ = 0;
    Seconds step_time_{};
    /// When the last step began, if that was slowed down.
    WatchClock::time_point paced_at_;
    std::optional<std::string> last_words_;
    bool has_failed_ = false;
    bool is_closed_ = false;
    bool has_left_ = false;

    /// Counts the requests that wait for a new status.
    std::atomic<std::size_t> listeners_ = 0;
    /// Unless it is set, a step needs no lock.
    std::atomic<bool> has_news_;
    std::atomic<bool> is_at_rest_ = false;
    std::atomic<std::uint64_t> step_;
    std::atomic<WatchClock::time_point> last_request_{WatchClock::time_point::min()};
};

} // namespace shoal::harness
