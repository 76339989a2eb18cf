#include <shoal/kernel/error.hpp>
#include <shoal/scheduler/executor.hpp>
#include <shoal/scheduler/tune.hpp>

#include <chrono>

namespace shoal {
namespace {

using Trial = Tuning::Trial;

/// A smaller gain than this is taken for noise.
constexpr double clear_gain = 1.03;
constexpr std::size_t finalist_count = 2;

bool is_same_choice(const Settings& a, const Settings& b) noexcept {
    return a.threads == b.threads && a.grain == b.grain && a.partitioner == b.partitioner;
}

class Tuner {
public:
    Tuner(Schedule& schedule, const World& world, std::uint64_t steps)
        : schedule_(schedule), world_(world), steps_(steps), current_(schedule.settings()) {
        current_.threads = schedule.threads();
    }

    Tuning tune() && {
        try_once(current_);
        if (const Settings parallel = try_thread_counts(); parallel.threads > 1) {
            try_ways_to_split(parallel);
        }
        return choose();
    }

private:
    /// Every trial does the same work. Its first step plans, starts threads and fills the caches, and doesn't count.
    [[nodiscard]] double measure(const Settings& settings) const {
        schedule_.set_settings(settings);
        World copy = world_;
        schedule_.run(copy);
        const auto start = std::chrono::steady_clock::now();
        for (std::uint64_t step = 0; step < steps_; ++step) {
            schedule_.run(copy);
        }
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               static_cast<double>(steps_);
    }

    void try_once(const Settings& settings) {
        if (std::ranges::none_of(trials_,
                                 [&](const Trial& trial) { return is_same_choice(trial.settings, settings); })) {
            trials_.push_back({settings, measure(settings)});
        }
    }

    /// Returns the fastest on more than one thread, if there is any.
    Settings try_thread_counts() {
        const std::size_t most = current_.arena ? 0 : Executor().threads();
        Settings settings = current_;
        for (std::size_t threads = 1; threads < 2 * most; threads *= 2) {
            settings.threads = std::min(threads, most);
            try_once(settings);
        }
        return std::ranges::min(
                   trials_, {},
                   [](const Trial& trial) { return std::pair(trial.settings.threads == 1, trial.seconds_per_step); })
            .settings;
    }

    void try_ways_to_split(Settings settings) {
        using enum Partitioner;
        for (const Partitioner partitioner : {automatic, simple, fixed, affinity}) {
            for (const std::size_t grain : {1, 4, 16, 64}) {
                settings.partitioner = partitioner;
                settings.grain = grain;
                try_once(settings);
            }
        }
    }

    /// The fastest of many noisy times is too low, so the leaders are timed afresh, in turns with the current settings.
    Tuning choose() {
        std::ranges::sort(std::span(trials_).subspan(1), {}, &Trial::seconds_per_step);
        const std::span finalists = std::span(trials_).first(std::min(trials_.size(), 1 + finalist_count));
        std::vector<std::array<double, 3>> times(finalists.size());
        for (std::size_t round = 0; round < times.front().size(); ++round) {
            for (std::size_t i = 0; i < finalists.size(); ++i) {
                times[i][round] = measure(finalists[i].settings);
            }
        }
        for (std::size_t i = 0; i < finalists.size(); ++i) {
            std::ranges::sort(times[i]);
            finalists[i].seconds_per_step = times[i][1];
        }
        const Trial current = finalists.front();
        const Trial fastest = std::ranges::min(finalists, {}, &Trial::seconds_per_step);
        std::ranges::sort(trials_, {}, &Trial::seconds_per_step);
        return {current, fastest.seconds_per_step * clear_gain < current.seconds_per_step ? fastest : current,
                std::move(trials_)};
    }

    Schedule& schedule_;
    const World& world_;
    std::uint64_t steps_;
    Settings current_;
    std::vector<Trial> trials_;
};

} // namespace

Tuning tune(Schedule& schedule, const World& world, std::uint64_t steps) {
    if (steps == 0) {
        throw Error("can't tune over 0 steps: pass at least 1");
    }
    const Settings own = schedule.settings();
    Tuning tuning;
    try {
        tuning = Tuner(schedule, world, steps).tune();
    } catch (...) {
        schedule.set_settings(own);
        throw;
    }
    schedule.set_settings(own);
    return tuning;
}

} // namespace shoal
