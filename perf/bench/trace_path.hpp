#pragma once

#include <chrono>
#include <string>

namespace shoal::bench {

/// The steps in a trace of one thread, as parallel loops and the serial work between them. Systems that could run at
/// once count as running in turn, and a loop inside another counts as part of one task. But where indices are brought
/// up to date side by side, each has its own loops and serial work, and the slowest counts.
class TracePath {
public:
    /// Reading the clock makes a loop's tasks longer. So the time of as many steps with no trace caps their work.
    TracePath(const std::string& trace, std::chrono::duration<double, std::micro> untraced);

    [[nodiscard]] double serial_share() const noexcept { return serial_ / work_; }
    /// With the serial work of every index added up.
    [[nodiscard]] double serial_share_in_turn() const noexcept { return serial_in_turn_ / work_; }
    [[nodiscard]] double longest_path_share() const noexcept { return longest_path_ / work_; }
    /// Graham's bound for a greedy scheduler. It knows nothing of memory bandwidth.
    [[nodiscard]] double speedup_on(double cores) const noexcept {
        return 1 / (longest_path_share() + ((1 - longest_path_share()) / cores));
    }

private:
    double work_ = 0;
    double serial_ = 0;
    double serial_in_turn_ = 0;
    double longest_path_ = 0;
};

} // namespace shoal::bench
