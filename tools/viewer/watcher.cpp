#include "viewer/watcher.hpp"

#include "formats/text/text.hpp"
#include "viewer/inspector.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

Watcher::Watcher(std::unique_ptr<PageServer> server, Watched run, std::uint64_t step, bool is_paused,
                 const Profile* profile)
    : run_(std::move(run)), mailbox_(step, is_paused), step_(step), runs_profile_(profile), server_(std::move(server)) {
    try {
        first_model_ = model_facts();
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a page that asks is told, and the run goes on.
    }
    server_->start([this](const ApiRequest& request) {
        try {
            return answer(request);
        } catch (const std::exception& error) {
            return Reply::refusal(Reply::bad_request, error.what());
        }
    });
}

Watcher::~Watcher() {
    try {
        end("the program has stopped", true);
    } catch (...) { // NOLINT(bugprone-empty-catch): the page then finds the connection lost.
    }
}

// This alone runs on the server's threads.
Reply Watcher::answer(const ApiRequest& request) {
    constexpr double longest_wait = 10;
    const std::string& route = request.route;
    if (route == "GET /api/model" && request.count("first") != 0 && first_model_) {
        return Reply::of(*first_model_);
    }
    if (std::optional<Mailbox::Job> job = job_for(request)) {
        return mailbox_.post(std::move(*job));
    }
    if (route == "GET /api/statistics") {
        return Reply::of(history_.news(request.count("epoch"), request.count("known")));
    }
    if (route == "POST /api/pause" || route == "POST /api/step") {
        mailbox_.pause(route.ends_with("step") ? 1 : 0);
    } else if (route == "POST /api/run") {
        mailbox_.resume();
    } else if (route == "POST /api/pace") {
        mailbox_.slow_down(Seconds(std::clamp(request.real("seconds", 0), 0.0, longest_wait)));
    } else if (route == "POST /api/leave") {
        mailbox_.leave();
    } else if (route != "GET /api/status") {
        return Reply::refusal(Reply::not_found, "there is no " + excerpt(route));
    }
    return Reply::of(
        mailbox_.status(request.count("seen"), Seconds(std::clamp(request.real("wait", 0), 0.0, longest_wait))));
}

std::optional<Mailbox::Job> Watcher::job_for(const ApiRequest& request) {
    const auto job = [this](const std::function<ViewerJson()>& work, TimeBudget* budget) {
        const auto with_step = [this, work] {
            ViewerJson json = work();
            json["step"] = step_;
            return Reply::of(json);
        };
        return Mailbox::Job{with_step, budget};
    };
    const std::string& route = request.route;
    if (route == "GET /api/frame") {
        const auto draw = [this, &request] {
            return frames_.frame(request, step_, queries_.marks(request.count("marks")), mailbox_.is_at_rest());
        };
        return Mailbox::Job{draw, &frame_budget_};
    }
    if (route == "GET /api/model") {
        return job([this] { return model_facts(); }, &detail_budget_);
    }
    if (route == "GET /api/entity") {
        return job([this, &request] { return describe(request); }, &detail_budget_);
    }
    if (route == "GET /api/schedule") {
        return job([this] { return describe_schedules(); }, &detail_budget_);
    }
    if (route == "GET /api/query") {
        return job([this, &request] { return answer_query(request); }, &query_budget_);
    }
    if (route == "POST /api/save") {
        return job([this] { return save(); }, nullptr);
    }
    return std::nullopt;
}

ViewerJson Watcher::model_facts() {
    ViewerJson json = frames_.catalogue();
    json["hasTiles"] = run_.world == nullptr;
    json["savePath"] = run_.save_path ? ViewerJson(*run_.save_path) : ViewerJson();
    json["lastStep"] = run_.last_step ? ViewerJson(*run_.last_step) : ViewerJson();
    return json;
}

ViewerJson Watcher::describe(const ApiRequest& request) const {
    std::string description;
    if (const std::string name = request.text("resource"); !name.empty()) {
        const World& world = run_.resources();
        const UntypedReader reader(world);
        if (const std::optional<ComponentType> type = reader.find_type(name); type && reader.has_resource(*type)) {
            return {{"found", describe_entity(world, reader.resource_entity(*type))}};
        }
    } else {
        Probe probe;
        probe.described = static_cast<GlobalId>(request.count("id"));
        description = run_.probe(probe).description;
    }
    return {{"found", description.empty() ? ViewerJson() : ViewerJson::parse(description)}};
}

ViewerJson Watcher::answer_query(const ApiRequest& request) {
    if (run_.world == nullptr) {
        throw Error("a query's matches could span tiles: run the model as one world");
    }
    return queries_.answer(*run_.world, request.text("text"), Seconds(mailbox_.is_at_rest() ? 2 : 0.25));
}

ViewerJson Watcher::describe_schedules() {
    constexpr std::chrono::seconds longer_than_pages_wait{5};
    times_wanted_until_ = WatchClock::now() + longer_than_pages_wait;
    entities_ = run_.count();
    ViewerJson json = schedules_.describe(runs_profile_ != nullptr ? *runs_profile_ : own_profile_);
    json["timedSteps"] = runs_profile_ != nullptr ? runs_profile_->steps() : timed_steps_;
    json["tiling"] = run_.world == nullptr ? describe_tiles(run_) : ViewerJson();
    return json;
}

ViewerJson Watcher::save() const {
    if (!run_.save_path) {
        throw Error("this run has nowhere to save: start it with --save FILE");
    }
    run_.save();
    return {{"path", *run_.save_path}};
}

Profile* Watcher::before(const Schedule& schedule) {
    if (is_timing_ || !schedules_.knows(schedule)) {
        schedules_.note_plan(schedule);
    }
    return is_timing_ ? &own_profile_ : nullptr;
}

void Watcher::record() {
    if (std::exchange(recorded_step_, step_) == step_) {
        return;
    }
    try {
        Statistics statistics = run_.statistics();
        statistics.emplace_back("ms per step", steps_taken_ != 0
                                                   ? 1e3 * stepping_.count() / static_cast<double>(steps_taken_)
                                                   : double{NAN});
        history_.add(step_, statistics);
    } catch (const std::exception& error) {
        history_.fail(error.what());
    }
    stepping_ = {};
    steps_taken_ = 0;
}

bool Watcher::record_if_due(WatchClock::time_point now) {
    TimeBudget& budget = mailbox_.is_watched(now) ? statistics_budget_ : unwatched_budget_;
    if (!budget.allows(now)) {
        return false;
    }
    const WorkTimer timer;
    record();
    budget.charge(now, timer.cost());
    return true;
}

void Watcher::choose_whether_to_time(WatchClock::time_point now, bool has_rested) {
    // A single step is timed even if nobody has asked yet, so that a paused run has times to show.
    is_timing_ = runs_profile_ == nullptr && (has_rested || (now < times_wanted_until_ && profile_budget_.allows(now)));
    if (is_timing_ && !has_rested) {
        // A profile reads the clock after each system's turn at each block, which can't be timed by itself.
        constexpr Seconds per_reading(40e-9);
        constexpr Seconds per_system(5e-6);
        const double blocks = static_cast<double>(entities_) / detail::block_rows;
        profile_budget_.charge(now, static_cast<double>(schedules_.systems()) * (per_system + (blocks * per_reading)));
    }
}

void Watcher::between_steps(std::uint64_t step) {
    const WatchClock::time_point now = WatchClock::now();
    if (step_start_) {
        // The first step sets things up, and would flatten the rest of the plot.
        if (std::exchange(has_stepped_, true)) {
            stepping_ += now - *step_start_;
            ++steps_taken_;
        }
        timed_steps_ += is_timing_ ? 1 : 0;
    }
    step_ = step;
    bool has_rested = false;
    const bool has_recorded = record_if_due(now);
    const bool has_attended = mailbox_.attend(step, now, [&] {
        has_rested = true;
        record();
    });
    step_start_ = has_recorded || has_attended ? WatchClock::now() : now;
    choose_whether_to_time(*step_start_, has_rested);
}

void Watcher::end(const std::string& message, bool has_failed) {
    if (!std::exchange(has_ended_, true)) {
        if (!has_failed && mailbox_.is_watched(WatchClock::now())) {
            record();
        }
        mailbox_.close(message, has_failed);
    }
}

} // namespace shoal::harness
