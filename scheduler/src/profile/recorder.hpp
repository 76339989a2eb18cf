#pragma once

// What a `Profile` holds, and how a step adds to it.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/scheduler/profile.hpp>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace shoal::detail {

using Clock = std::chrono::steady_clock;

inline double seconds_from(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

/// What a thread can spend time on. A system's `begin` holds its conditions and its parameters' upkeep,
/// less that of indices which were brought up to date side by side.
enum class Work : std::uint8_t { step, begin, rows, end, loop, commands, upkeep };

/// What one thread does of a parallel loop in one go.
struct Share {
    /// The loop's number in the profile, or 0 for other work.
    std::uint32_t loop = 0;
    std::uint32_t tasks = 0;
    Clock::duration longest_task{};

    void add_task(Clock::duration length) noexcept {
        ++tasks;
        longest_task = std::max(longest_task, length);
    }
};

/// One stretch of one thread's time. Its name outlives the step.
struct Timing {
    Work work;
    std::string_view name;
    Clock::time_point start;
    Clock::duration length;
    std::thread::id thread;
    Share share;
};

/// Any thread may use it while it holds the mutex.
class Recorder {
public:
    explicit Recorder(std::size_t most_spans) : most_spans_(most_spans) {}

    Profile::System& system(const std::string& schedule, const std::string& name);
    void add_span(const Timing& timing);
    [[nodiscard]] std::string trace() const;

    std::mutex mutex;
    std::vector<Profile::System> systems;
    std::uint64_t steps = 0;
    Clock::duration step_time{};
    Clock::duration command_time{};
    /// It needs no mutex.
    std::atomic<std::uint32_t> loops = 0;
    bool is_trace_whole = true;

private:
    struct Span {
        const std::string* name;
        Clock::time_point start;
        Clock::duration length;
        std::uint32_t thread;
        Work work;
        Share share;
    };

    std::size_t most_spans_;
    Clock::time_point origin_ = Clock::now();
    std::vector<Span> spans_;
    std::set<std::string, std::less<>> names_;
    /// The first is the one that made the profile.
    std::map<std::thread::id, std::uint32_t> threads_{{std::this_thread::get_id(), 0}};
    /// Into `systems`, by schedule and name.
    std::map<std::string, std::map<std::string, std::size_t>> places_;
};

/// One step of one schedule. It stands in `slot` for as long as it lives. It only takes notes until the step is
/// over: looking names up in between would count as the step's own serial time.
class Recording {
public:
    Recording(Recorder& recorder, const std::string& schedule, const Recording*& slot);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { slot_ = nullptr; }

    /// Runs `task`, which may fill in `share`, puts it in the trace, and returns how long it took.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    Clock::duration span(Work work, std::string_view name, FunctionRef<void()> task, const Share& share = {}) const;
    [[nodiscard]] std::uint32_t number_loop() const;
    void add_time(const std::string& system, Clock::duration time, bool ends_run = false) const;
    /// Hands the notes to the recorder, while no task runs. Each system has run once in each of `copies` tiles.
    void flush(std::size_t copies = 1);

private:
    struct SystemTime {
        const std::string* system;
        Clock::duration time;
        bool ends_run;
    };

    Recorder& recorder_;
    const std::string& schedule_;
    const Recording*& slot_;
    mutable std::mutex mutex_;
    mutable std::vector<Timing> timings_;
    mutable std::vector<SystemTime> system_times_;
};

} // namespace shoal::detail
