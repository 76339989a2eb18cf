#include "viewer/mailbox.hpp"

#include <shoal/harness/interruption.hpp>

namespace shoal::harness {
namespace {

constexpr std::chrono::seconds longest_wait_for_job{2};
constexpr std::chrono::seconds watched_after_request{3};
/// Long enough to reload a page or reopen a tunnel.
constexpr std::chrono::seconds abandoned_after{30};
constexpr std::chrono::seconds longest_farewell{1};
/// A signal's handler can't notify, so a paused run looks for one this often.
constexpr Seconds signal_check{0.05};

Reply outcome_of(const std::function<Reply()>& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        return Reply::refusal(Reply::bad_request, error.what());
    } catch (...) { // Whatever a model's view throws, the request that waits for it must be answered.
        return Reply::refusal(Reply::bad_request, "the model threw something that is no std::exception");
    }
}

} // namespace

Reply Mailbox::post(Job job) {
    Letter letter{std::move(job), std::nullopt};
    Lock lock(mutex_);
    last_request_ = WatchClock::now();
    waiting_.push_back(&letter);
    has_news_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, longest_wait_for_job, [&] { return letter.reply || is_closed_ || has_failed_; });
    if (waiting_.remove(&letter) != 0) {
        return is_closed_ || has_failed_ ? Reply::refusal(Reply::gone, "the run has ended")
                                         : Reply::refusal(Reply::busy, "the run has no time for this yet: ask again");
    }
    changed_.wait(lock, [&] { return letter.reply.has_value(); });
    return std::move(letter.reply).value_or(Reply{});
}

ViewerJson Mailbox::status(std::uint64_t seen, Seconds patience) {
    Lock lock(mutex_);
    ++listeners_;
    changed_.wait_for(lock, patience, [&] { return version_ != seen || is_closed_; });
    last_request_ = WatchClock::now();
    --listeners_;
    const char* state = "running";
    if (last_words_) {
        state = has_failed_ ? "failed" : "ended";
    } else if (is_paused_) {
        state = is_at_rest_ && steps_granted_ == 0 ? "paused" : "pausing";
    }
    return {{"version", version_},
            {"state", state},
            {"step", step_.load()},
            {"stepSeconds", step_time_.count()},
            {"message", last_words_.value_or("")}};
}

void Mailbox::pause(std::uint64_t after_steps) {
    const Lock lock(mutex_);
    // A run that is going ends the step that it is in, which counts as the first.
    steps_granted_ = std::exchange(is_paused_, true) && after_steps != 0 ? steps_granted_ + after_steps : 0;
    last_request_ = WatchClock::now();
    announce();
}

void Mailbox::resume() {
    const Lock lock(mutex_);
    is_paused_ = is_paused_by_start_ = false;
    last_request_ = WatchClock::now();
    announce();
}

void Mailbox::slow_down(Seconds step_time) {
    const Lock lock(mutex_);
    step_time_ = step_time;
    last_request_ = WatchClock::now();
    announce();
}

void Mailbox::leave() {
    const Lock lock(mutex_);
    has_left_ = last_words_.has_value();
    changed_.notify_all();
}

void Mailbox::announce() {
    ++version_;
    has_news_ = true;
    changed_.notify_all();
}

bool Mailbox::do_due_jobs(Lock& lock, WatchClock::time_point now) {
    bool has_worked = false;
    // Those that come meanwhile wait for the next turn, so that no client can keep the run here.
    for (std::size_t left = waiting_.size(); left > 0; --left) {
        const auto due = std::ranges::find_if(waiting_, [&](const Letter* letter) {
            return is_at_rest_ || letter->job.budget == nullptr || letter->job.budget->allows(now);
        });
        if (due == waiting_.end()) {
            break;
        }
        Letter& letter = **due;
        waiting_.erase(due);
        lock.unlock();
        const WorkTimer timer;
        Reply reply = outcome_of(letter.job.work);
        if (now = WatchClock::now(); letter.job.budget != nullptr && !is_at_rest_) {
            // Waking the server's thread costs more than the smallest jobs do.
            constexpr std::chrono::microseconds handover{100};
            letter.job.budget->charge(now, timer.cost() + handover);
        }
        lock.lock();
        letter.reply = std::move(reply);
        changed_.notify_all();
        has_worked = true;
    }
    return has_worked;
}

bool Mailbox::is_watched(WatchClock::time_point now) const noexcept {
    return listeners_ != 0 || now - watched_after_request < last_request_.load();
}

bool Mailbox::holds(WatchClock::time_point now) const noexcept {
    return is_paused_ ? steps_granted_ == 0 : now < paced_at_ + step_time_;
}

void Mailbox::release_if_abandoned(WatchClock::time_point now) {
    const bool is_held_by_page = !is_paused_by_start_ && (is_paused_ || step_time_ > Seconds::zero());
    if (is_held_by_page && listeners_ == 0 && now - abandoned_after > last_request_.load()) {
        is_paused_ = false;
        step_time_ = {};
        announce();
    }
}

bool Mailbox::attend(std::uint64_t step, WatchClock::time_point now, detail::FunctionRef<void()> on_rest) {
    step_.store(step, std::memory_order_relaxed);
    if (!has_news_.load(std::memory_order_relaxed)) {
        return false;
    }
    Lock lock(mutex_);
    release_if_abandoned(now);
    const bool rests = is_paused_ || holds(now);
    if (rests) {
        is_at_rest_ = true;
        lock.unlock();
        on_rest();
        lock.lock();
        is_paused_ ? announce() : void();
    }
    const bool has_worked = do_due_jobs(lock, now);
    while (rests && holds(now = WatchClock::now()) && Interruption::signal() == 0) {
        if (!do_due_jobs(lock, now)) {
            changed_.wait_for(lock, is_paused_ ? signal_check
                                               : std::min<Seconds>(signal_check, paced_at_ + step_time_ - now));
            release_if_abandoned(now);
        }
    }
    steps_granted_ = is_paused_ && steps_granted_ != 0 ? steps_granted_ - (rests ? 1 : 0) : 0;
    paced_at_ = now;
    is_at_rest_ = false;
    has_news_ = is_paused_ || step_time_ > Seconds::zero() || !waiting_.empty();
    return rests || has_worked;
}

void Mailbox::close(const std::string& message, bool has_failed) {
    Lock lock(mutex_);
    const WatchClock::time_point start = WatchClock::now();
    const bool has_audience = is_watched(start);
    last_words_ = message;
    has_failed_ = has_failed;
    is_at_rest_ = true;
    announce();
    while (has_audience && !has_left_ && WatchClock::now() < start + longest_farewell) {
        if (has_failed || !do_due_jobs(lock, start)) {
            changed_.wait_until(lock, start + longest_farewell);
        }
    }
    is_closed_ = true;
    changed_.notify_all();
}

} // namespace shoal::harness
