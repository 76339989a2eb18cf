#pragma once

// The live view of one run: it routes the page's requests, and decides how much of the run's time each kind may take.

#include "viewer/frames.hpp"
#include "viewer/history.hpp"
#include "viewer/mailbox.hpp"
#include "viewer/query_box.hpp"
#include "viewer/schedule_times.hpp"
#include "viewer/server.hpp"

namespace shoal::harness {

/// Only the run's thread calls it.
class Watcher {
public:
    /// With `profile`, the run times each step by itself. The server has its port already, so that a busy one is
    /// reported before any work is done.
    Watcher(std::unique_ptr<PageServer> server, Watched run, std::uint64_t step, bool is_paused,
            const Profile* profile);
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher();

    [[nodiscard]] std::string address() const { return server_->address(); }

    /// Comes before a schedule runs. Returns the profile to run it with, if the page is waiting for times.
    [[nodiscard]] Profile* before(const Schedule& schedule);
    /// Comes at the start and after each step. It returns once the run is to go on.
    void between_steps(std::uint64_t step);
    void end(const std::string& message, bool has_failed);

private:
    [[nodiscard]] Reply answer(const ApiRequest& request);
    [[nodiscard]] std::optional<Mailbox::Job> job_for(const ApiRequest& request);
    [[nodiscard]] ViewerJson model_facts();
    [[nodiscard]] ViewerJson describe(const ApiRequest& request) const;
    [[nodiscard]] ViewerJson answer_query(const ApiRequest& request);
    [[nodiscard]] ViewerJson describe_schedules();
    [[nodiscard]] ViewerJson save() const;
    [[nodiscard]] bool record_if_due(WatchClock::time_point now);
    void record();
    void choose_whether_to_time(WatchClock::time_point now, bool has_rested);

    Watched run_;
    Mailbox mailbox_;
    Frames frames_{run_};
    QueryBox queries_;
    History history_;
    ScheduleTimes schedules_;
    /// As it was at the start, so that a new page need not wait for a long step to end.
    std::optional<ViewerJson> first_model_;

    // The first five add up to 3% of the run's time, and the last is all that is spent with no page open.
    TimeBudget frame_budget_{0.016, Seconds(0.2)};
    TimeBudget statistics_budget_{0.006, Seconds(0.03)};
    TimeBudget detail_budget_{0.003, Seconds(0.005)};
    TimeBudget query_budget_{0.003, Seconds(1)};
    TimeBudget profile_budget_{0.002, Seconds(0)};
    TimeBudget unwatched_budget_{0.001, Seconds(0.003)};

    std::uint64_t step_;
    std::optional<std::uint64_t> recorded_step_;
    /// When the present step began.
    std::optional<WatchClock::time_point> step_start_;
    bool has_stepped_ = false;
    /// Since the last row of statistics.
    Seconds stepping_{};
    std::uint64_t steps_taken_ = 0;

    Profile own_profile_{0};
    const Profile* runs_profile_;
    WatchClock::time_point times_wanted_until_;
    bool is_timing_ = false;
    std::uint64_t timed_steps_ = 0;
    std::uint64_t entities_ = 0;
    bool has_ended_ = false;

    /// It goes first, since its threads use all of the above.
    std::unique_ptr<PageServer> server_;
};

} // namespace shoal::harness
