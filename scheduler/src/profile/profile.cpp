#include "quoting.hpp"
#include "recorder.hpp"

#include <array>

namespace shoal {
namespace detail {
namespace {

double in_seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

/// By way of integers, so that no locale has a say.
std::string in_microseconds(Clock::duration time) {
    const std::int64_t nanoseconds = std::chrono::nanoseconds(time).count();
    return std::to_string(nanoseconds / 1000) + '.' + std::to_string(1000 + (nanoseconds % 1000)).substr(1);
}

} // namespace

Profile::System& Recorder::system(const std::string& schedule, const std::string& name) {
    std::map<std::string, std::size_t>& places = places_[schedule];
    auto place = places.find(name);
    if (place == places.end()) {
        systems.push_back({schedule, name});
        place = places.emplace(name, systems.size() - 1).first;
    }
    return systems[place->second];
}

void Recorder::add_span(const Timing& timing) {
    const auto& [work, name, start, length, thread_id, share] = timing;
    steps += work == Work::step ? 1 : 0;
    step_time += work == Work::step ? length : Clock::duration{};
    command_time += work == Work::commands ? length : Clock::duration{};
    // Most systems have nothing to do before or after their rows.
    if ((work == Work::begin || work == Work::end) && length < std::chrono::microseconds(2)) {
        return;
    }
    is_trace_whole = spans_.size() < most_spans_;
    if (is_trace_whole) {
        const auto thread = threads_.try_emplace(thread_id, static_cast<std::uint32_t>(threads_.size()));
        const auto known = names_.find(name);
        spans_.push_back({&*(known != names_.end() ? known : names_.emplace(name).first), start, length,
                          thread.first->second, work, share});
    }
}

std::string Recorder::trace() const {
    constexpr std::array<const char*, 7> categories{"step", "begin", "rows", "end", "loop", "commands", "upkeep"};
    constexpr std::array<const char*, 7> endings{" (step)", " (begin)", "", " (end)", "", "", " (upkeep)"};
    std::string json = R"({"displayTimeUnit":"ns","traceEvents":[)"
                       "\n"
                       R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Shoal"}})";
    const auto open_event = [&json](const char* phase, std::size_t thread) {
        json.append(",\n{\"ph\":\"").append(phase).append(R"(","pid":1,"tid":)").append(std::to_string(thread + 1));
    };
    for (std::size_t thread = 0; thread < threads_.size(); ++thread) {
        open_event("M", thread);
        json.append(R"(,"name":"thread_name","args":{"name":"thread )")
            .append(std::to_string(thread + 1))
            .append("\"}}");
    }
    for (const Span& span : spans_) {
        const auto work = static_cast<std::size_t>(span.work);
        open_event("X", span.thread);
        json.append(R"(,"cat":")").append(categories[work]);
        json.append(R"(","name":)").append(json_string(*span.name + endings[work]));
        json.append(R"(,"ts":)").append(in_microseconds(span.start - origin_));
        json.append(R"(,"dur":)").append(in_microseconds(span.length));
        if (span.share.loop != 0) {
            json.append(R"(,"args":{"loop":)").append(std::to_string(span.share.loop));
            json.append(R"(,"tasks":)").append(std::to_string(span.share.tasks));
            json.append(R"(,"longest task":)").append(in_microseconds(span.share.longest_task)).append("}");
        }
        json.append("}");
    }
    return json + "\n]}\n";
}

Recording::Recording(Recorder& recorder, const std::string& schedule, const Recording*& slot)
    : recorder_(recorder), schedule_(schedule), slot_(slot) {
    constexpr std::size_t usual_notes = 1024;
    timings_.reserve(usual_notes);
    system_times_.reserve(usual_notes);
    slot_ = this;
}

Clock::duration Recording::span(Work work, std::string_view name, FunctionRef<void()> task, const Share& share) const {
    const Clock::time_point start = Clock::now();
    task();
    const Clock::duration length = Clock::now() - start;
    const std::scoped_lock lock(mutex_);
    timings_.push_back({work, name, start, length, std::this_thread::get_id(), share});
    return length;
}

std::uint32_t Recording::number_loop() const { return ++recorder_.loops; }

void Recording::add_time(const std::string& system, Clock::duration time, bool ends_run) const {
    const std::scoped_lock lock(mutex_);
    system_times_.push_back({&system, time, ends_run});
}

void Recording::flush(std::size_t copies) {
    const std::scoped_lock lock(recorder_.mutex);
    for (const Timing& timing : timings_) {
        recorder_.add_span(timing);
    }
    std::map<std::string_view, std::size_t> runs;
    for (const auto& [system, time, ends_run] : system_times_) {
        Profile::System& totals = recorder_.system(schedule_, *system);
        totals.seconds += in_seconds(time);
        totals.runs += ends_run && (copies == 1 || runs[*system]++ % copies == 0) ? 1 : 0;
    }
    timings_.clear();
    system_times_.clear();
}

} // namespace detail

Profile::Profile(std::size_t most_spans) : recorder_(detail::make_owned<detail::Recorder>(most_spans)) {}

Profile::~Profile() = default;

std::uint64_t Profile::steps() const {
    const std::scoped_lock lock(recorder_->mutex);
    return recorder_->steps;
}

double Profile::seconds() const {
    const std::scoped_lock lock(recorder_->mutex);
    return detail::in_seconds(recorder_->step_time);
}

double Profile::command_seconds() const {
    const std::scoped_lock lock(recorder_->mutex);
    return detail::in_seconds(recorder_->command_time);
}

std::vector<Profile::System> Profile::systems() const {
    const std::scoped_lock lock(recorder_->mutex);
    return recorder_->systems;
}

std::string Profile::trace() const {
    const std::scoped_lock lock(recorder_->mutex);
    return recorder_->trace();
}

bool Profile::is_trace_whole() const {
    const std::scoped_lock lock(recorder_->mutex);
    return recorder_->is_trace_whole;
}

} // namespace shoal
