#pragma once

#include <shoal/harness/recorder.hpp>

namespace shoal::harness {

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct ViewerOptions {
    /// On 127.0.0.1. With 0, any that is free.
    std::uint16_t port = 0;
    /// The first step waits for the page.
    bool paused = false;
    /// Where the page's button saves a checkpoint.
    std::optional<std::string> save{};
    /// If the host has one, it does that saving, and steps are counted on from its own.
    Recorder* recorder = nullptr;
};
// NOLINTEND(readability-redundant-member-init)

/// Shows a world in a browser, for a host that steps it itself. It only reads the world, and only within its calls.
class Viewer {
public:
    /// Prints the address on standard error, and throws if the port is busy. Of `model`, only the name is needed. The
    /// world must outlive the viewer.
    Viewer(World& world, Model model, const ViewerOptions& options = {});
    /// All ranks make each call together, and the first serves the page.
    Viewer(TiledWorld& tiles, Model model, const ViewerOptions& options = {});
    Viewer(const Viewer&) = delete;
    Viewer& operator=(const Viewer&) = delete;
    /// Tells the page that the run has ended.
    ~Viewer();

    /// Takes the place of `schedule.run(world)`, so that the page can show that schedule and its times.
    void run(Schedule& schedule);
    /// Takes the place of `tiles.step()` likewise.
    void run();
    /// Call it after each step. It answers the page, and doesn't return while that has paused the run.
    void after_step();

    /// With the secret. It is empty on ranks other than the first.
    [[nodiscard]] std::string address() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shoal::harness
