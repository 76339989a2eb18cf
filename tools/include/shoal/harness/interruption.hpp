#pragma once

#include <array>
#include <csignal>

namespace shoal::harness {

/// For as long as it lives, Ctrl-C, SIGTERM and SIGHUP only ask for a stop. Another, a second or more later, ends the
/// process. A pipe that has lost its reader gives an error, so that the run can still save.
class Interruption {
public:
    Interruption() noexcept;
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;
    ~Interruption();

    /// The first signal that has arrived, or 0.
    [[nodiscard]] static int signal() noexcept;

private:
    static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

    std::array<struct sigaction, signals.size()> before_{};
};

} // namespace shoal::harness
