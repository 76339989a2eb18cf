#pragma once

#include <shoal/scheduler/schedule.hpp>

namespace shoal {

struct Tuning {
    struct Trial {
        Settings settings;
        double seconds_per_step = 0;
    };

    /// The schedule's own settings.
    Trial current;
    /// The same as `current`, unless others were clearly faster.
    Trial best;
    /// All that were tried, fastest first.
    std::vector<Trial> trials;
};

/// Times `steps` steps under a few dozen choices of threads, grain and partitioner, each on a copy of the world. It
/// leaves the world and the schedule's settings as they were.
[[nodiscard]] Tuning tune(Schedule& schedule, const World& world, std::uint64_t steps = 10);

} // namespace shoal
