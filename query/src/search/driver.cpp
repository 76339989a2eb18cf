// The driver works in rounds. The first few waiting tasks run in parallel, each for at most one budget of work. What
// they leave undone is queued right behind them, and the finished tasks at the front are committed. So the work of a
// hub is spread over the threads at whichever step it arises, and nothing is searched twice.

#include "driver.hpp"

#include <exception>
#include <list>

namespace shoal::detail {
namespace {

class Driver {
public:
    Driver(const Search& search, const SinkFactory& sinks) noexcept
        : search_(search), sinks_(sinks),
          // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): both calls give the same pointer.
          path_caches_(search.path_caches() != nullptr ? *search.path_caches() : own_path_caches_),
          threads_(sinks.rows_by_step != nullptr ? 1 : search.runner().threads()) {}

    void run(const Chain& plan, const Pins& pins) {
        // Most searches from a pinned entity end here.
        const std::unique_ptr<TupleSink> sink = sinks_.make_sink(true);
        std::vector<SearchTask> rest;
        bool goes_on = PlanRunner(search_, path_caches_, *sink, sinks_.rows_by_step).start(plan, pins, rest);
        goes_on = sink->commit() && goes_on;
        insert(jobs_.end(), rest);
        while (goes_on && !jobs_.empty()) {
            run_round(pick_round());
            goes_on = commit_front();
        }
    }

private:
    struct Job {
        SearchTask task;
        /// The sink is set once the task has run.
        std::unique_ptr<TupleSink> sink;
        std::vector<SearchTask> rest;
        bool goes_on = true;
        /// It is rethrown when the task is committed, so a search that stops earlier ends alike on any number of
        /// threads.
        std::exception_ptr error;
    };
    using Place = std::list<Job>::iterator;

    void insert(Place before, std::vector<SearchTask>& tasks) {
        for (SearchTask& task : std::exchange(tasks, {})) {
            jobs_.insert(before, {std::move(task), nullptr, {}, true, nullptr});
        }
    }

    [[nodiscard]] std::vector<Place> pick_round() {
        const std::size_t width = threads_ == 1 ? 1 : threads_ * (sinks_.keeps_tuples ? 8 : 64);
        const std::size_t most_waiting = width * (sinks_.keeps_tuples ? 2 : 8);
        std::vector<Place> round;
        for (auto job = jobs_.begin(); job != jobs_.end() && round.size() < width; ++job) {
            if (!job->sink) {
                round.push_back(job);
            } else if (waiting_ >= most_waiting || !job->goes_on) {
                break;
            }
        }
        return round;
    }

    void run_round(const std::vector<Place>& round) {
        const auto run_job = [&](std::size_t index) {
            Job& job = *round[index];
            job.sink = sinks_.make_sink(round.size() == 1);
            try {
                job.goes_on =
                    PlanRunner(search_, path_caches_, *job.sink, sinks_.rows_by_step).resume(job.task, job.rest);
            } catch (...) {
                job.error = std::current_exception();
                job.goes_on = false;
            }
        };
        round.size() == 1 ? run_job(0) : search_.runner().run(round.size(), run_job);
        for (const auto job : round) {
            insert(std::next(job), job->rest);
        }
        waiting_ += round.size();
    }

    bool commit_front() {
        for (; !jobs_.empty() && jobs_.front().sink; jobs_.pop_front(), --waiting_) {
            const Job& job = jobs_.front();
            if (!job.sink->commit()) {
                return false;
            }
            if (job.error) {
                std::rethrow_exception(job.error);
            }
            if (!job.goes_on) {
                return false;
            }
        }
        return true;
    }

    const Search& search_;
    const SinkFactory& sinks_;
    PathCachePool own_path_caches_;
    PathCachePool& path_caches_;
    std::size_t threads_;
    std::list<Job> jobs_;
    /// Counts the tasks that have run, and are not committed yet.
    std::size_t waiting_ = 0;
};

} // namespace

void drive(const Search& search, const Chain& plan, const Pins& pins, const SinkFactory& sinks) {
    Driver(search, sinks).run(plan, pins);
}

} // namespace shoal::detail
