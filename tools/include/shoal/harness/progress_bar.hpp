#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>

namespace shoal::harness {

/// Shows progress on one line of a terminal. The line is rewritten a few times a second, and wiped at the end.
class ProgressBar {
public:
    /// With a null `terminal` it does nothing.
    ProgressBar(std::ostream* terminal, std::uint64_t total, const char* unit = "step")
        : terminal_(terminal), total_(total), unit_(unit) {}
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    void show(std::uint64_t done);
    void clear();

private:
    using Clock = std::chrono::steady_clock;

    std::ostream* terminal_;
    std::uint64_t total_;
    const char* unit_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_ = start_;
    bool is_shown_ = false;
};

} // namespace shoal::harness
