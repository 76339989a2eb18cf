#pragma once

// A model's cost changes as it evolves. So each side times the same stretch of steps again and again.

#include "timing/comparison.hpp"

#include <shoal/scheduler.hpp>

#include <cmath>

namespace shoal::bench {

/// A scenario, as a model that can be copied. Copies share one schedule.
class Running {
public:
    Running(World start, void (*add_systems)(Schedule&), std::size_t threads = 1)
        : world(std::move(start)), schedule_(std::make_shared<Schedule>(Settings{.threads = threads})) {
        add_systems(*schedule_);
    }
    void step() { schedule_->run(world); }

    World world;

private:
    std::shared_ptr<Schedule> schedule_;
};

template <class T>
concept Model = std::copyable<T> && requires(T model) { model.step(); };

template <Model T>
T after_steps(T model, int steps) {
    for (int step = 0; step < steps; ++step) {
        model.step();
    }
    return model;
}

/// The stretch follows a first step that is not timed, in which a copy takes its memory.
template <Model T>
Side stretch_side(const std::string& name, const T& start, int steps) {
    const auto model = std::make_shared<T>(start);
    return {name,
            [model, steps] {
                for (int step = 0; step < steps; ++step) {
                    model->step();
                }
            },
            [model, start] { *model = after_steps(start, 1); }};
}

/// Throws unless each number of one list is within `tolerance` of the other's.
inline void require_close(const std::vector<double>& a, const std::vector<double>& b, double tolerance,
                          const std::string& sides) {
    const auto is_close = [tolerance](double x, double y) { return std::abs(x - y) <= tolerance; };
    require_agreement(!a.empty() && std::ranges::equal(a, b, is_close), sides);
}

} // namespace shoal::bench
