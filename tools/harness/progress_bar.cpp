#include <shoal/harness/progress_bar.hpp>

#include <fmt/format.h>

#include <ostream>

namespace shoal::harness {
namespace {

constexpr std::string_view wipe_line = "\r\x1B[K";

std::string roughly(double seconds) {
    if (seconds < 100) {
        return fmt::format("{:.0f} s", seconds);
    }
    return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.3g} h", seconds / 3600);
}

} // namespace

void ProgressBar::show(std::uint64_t done) {
    if (terminal_ == nullptr || done == 0 || done > total_ || Clock::now() < next_) {
        return;
    }
    next_ = Clock::now() + std::chrono::milliseconds(100);
    constexpr std::size_t width = 24;
    const double share = static_cast<double>(done) / static_cast<double>(total_);
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    *terminal_ << fmt::format("{}[{:<{}}] {} {} of {}, {} left", wipe_line,
                              std::string(static_cast<std::size_t>(share * width), '#'), width, unit_, done, total_,
                              roughly(seconds * (1 - share) / share))
               << std::flush;
    is_shown_ = true;
}

void ProgressBar::clear() {
    if (is_shown_) {
        *terminal_ << wipe_line << std::flush;
        is_shown_ = false;
    }
}

} // namespace shoal::harness
