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
    /// A host's schedules may share a name, so the first system's tells them apart.
    struct Plan {
        [[nodiscard]] bool is_of(const Schedule& schedule) const;

        std::string name;
        std::string first_system;
        ViewerJson groups;
        std::size_t systems = 0;
    };

    /// In the order of their first runs.
    std::vector<Plan> plans_;
};

/// The ranks, and unless they are very many the tiles, with their loads.
[[nodiscard]] ViewerJson describe_tiles(const Watched& run);

} // namespace shoal::harness
