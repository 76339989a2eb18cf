#pragma once

#include <shoal/kernel/detail/support/owning_pointer.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace shoal {

class Schedule;
class TiledWorld;

namespace detail {
class Recorder;
} // namespace detail

/// Where the time went in the steps that it was passed to, as in `schedule.run(world, profile)`.
class Profile {
public:
    struct System {
        std::string schedule;
        std::string name;
        std::uint64_t runs = 0;
        /// Added up over the threads that ran its rows. It includes the upkeep of its indices and inboxes.
        double seconds = 0;
    };

    /// The trace ends after `most_spans` pieces of work, of 48 bytes each. The totals go on.
    explicit Profile(std::size_t most_spans = 1'000'000);
    Profile(const Profile&) = delete;
    Profile& operator=(const Profile&) = delete;
    ~Profile();

    [[nodiscard]] std::uint64_t steps() const;
    /// By the clock on the wall.
    [[nodiscard]] double seconds() const;
    /// The part of `seconds` that went to applying commands.
    [[nodiscard]] double command_seconds() const;
    /// In schedule order.
    [[nodiscard]] std::vector<System> systems() const;

    /// What each thread did and when, as JSON that Perfetto opens.
    [[nodiscard]] std::string trace() const;
    /// False if the trace has ended early.
    [[nodiscard]] bool is_trace_whole() const;

private:
    friend Schedule;
    friend TiledWorld;
    detail::OwningPointer<detail::Recorder> recorder_;
};

} // namespace shoal
