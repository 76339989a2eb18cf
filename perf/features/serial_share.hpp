#pragma once

#include <chrono>
#include <string>

namespace shoal::bench::features {

/// The fraction of a step's work that lies outside its parallel loops. Several spatial indices may be brought up to
/// date at once, so there are two ways to count their serial work.
struct SerialShare {
    double of_slowest_index;
    double of_all_indices;
};

/// Reads a trace of steps on one thread. Systems that could run at once count as running in turn, and a loop inside
/// another counts as part of one task. Reading the clock slows a traced loop, so the whole work is capped at
/// `untraced`, the time of as many steps with no trace.
[[nodiscard]] SerialShare serial_share_of(const std::string& trace, std::chrono::duration<double, std::micro> untraced);

} // namespace shoal::bench::features
