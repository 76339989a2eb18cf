#include <shoal/harness/interruption.hpp>

#include <atomic>
#include <chrono>

namespace shoal::harness {
namespace {

std::atomic<int> first_signal = 0;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is initialised by the compiler.
constinit std::atomic<std::chrono::steady_clock::time_point> impatient_from;

// `timeout` and some shells send one signal twice, which must not cost the snapshot.
void note_signal(int number) {
    const auto now = std::chrono::steady_clock::now();
    if (first_signal == 0) {
        impatient_from = now + std::chrono::seconds(1);
        first_signal = number;
    } else if (now > impatient_from.load()) {
        static_cast<void>(std::signal(number, SIG_DFL));
        static_cast<void>(std::raise(number));
    }
}

} // namespace

Interruption::Interruption() noexcept {
    first_signal = 0;
    struct sigaction action{};
    action.sa_flags = SA_RESTART;
    for (std::size_t i = 0; i < signals.size(); ++i) {
        action.sa_handler = signals[i] == SIGPIPE ? SIG_IGN : note_signal;
        sigaction(signals[i], nullptr, &before_[i]);
        // Under nohup the run must go on.
        if (signals[i] != SIGHUP || before_[i].sa_handler != SIG_IGN) {
            sigaction(signals[i], &action, nullptr);
        }
    }
}

Interruption::~Interruption() {
    for (std::size_t i = 0; i < signals.size(); ++i) {
        sigaction(signals[i], &before_[i], nullptr);
    }
}

int Interruption::signal() noexcept { return first_signal; }

} // namespace shoal::harness
