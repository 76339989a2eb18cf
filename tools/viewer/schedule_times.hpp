#pragma once

#include "viewer/messages.hpp"
#include "viewer/watched.hpp"

namespace shoal::harness {

/// The plans of a run's schedules, and what their systems have taken in the steps that were timed.
class ScheduleTimes {
public:
    /// It keeps a copy of the plan, so the schedule may go.
    void note_plan(const Schedule& schedule);
    [[nodiscard]] bool knows(const Schedule& schedule) const;
    /// Counts the systems of all plans.
    [[nodiscard]] std::size_t systems() const noexcept;

    [[nodiscard]] ViewerJson describe(const Profile& profile) const;

private:
    struct Plan {
        ViewerJson groups;
        std::size_t systems = 0;
    };

    std::map<std::string, Plan> plans_;
};

/// The ranks, and unless they are very many the tiles, with their loads.
[[nodiscard]] ViewerJson describe_tiles(const Watched& run);

} // namespace shoal::harness
