#pragma once

// Runs the `swarm` scenario's own system bodies in a peer's storage.

#include "scenarios/swarm.hpp"
#include "timing/comparison.hpp"
#include "timing/simulation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace shoal::bench {

/// Compares components of floats. It allows for rounding, since the compiler fuses multiplies and adds differently in
/// different loops.
template <class Component>
[[nodiscard]] bool is_close(const Component& a, const Component& b) {
    using Fields = std::array<float, sizeof(Component) / sizeof(float)>;
    return std::ranges::equal(std::bit_cast<Fields>(a), std::bit_cast<Fields>(b),
                              [](float x, float y) { return std::abs(x - y) <= 1e-4F * (1 + std::abs(x)); });
}

[[nodiscard]] inline Side shoal_swarm_side(std::size_t entities) {
    return {"shoal", [shoal = std::make_shared<Simulation>(scenarios::named("swarm"), entities)] { shoal->step(); }};
}

/// `Storage` has `load` and `store` for one row's component, and `system(body)`, which returns a function that runs
/// the body over all rows. The side is checked against Shoal.
template <template <std::size_t, class...> class Storage, std::size_t Rows>
[[nodiscard]] Side peer_swarm_side(const std::string& name) {
    using namespace scenarios::swarm;
    const auto peer = std::make_shared<Storage<Rows, Position, Velocity, Acceleration, Heat, Life>>();
    const std::vector<std::function<void()>> systems{
        peer->system(attract), peer->system(accelerate), peer->system(limit_speed), peer->system(drift),
        peer->system(bounce),  peer->system(warm),       peer->system(grow_old)};
    const auto step_peer = [peer, systems] {
        for (const std::function<void()>& system : systems) {
            system();
        }
    };

    Simulation shoal(scenarios::named("swarm"), Rows);
    const auto visit_components = [&shoal](const auto& visit) {
        std::size_t row = 0;
        shoal.world.each(
            [&](const Position& p, const Velocity& v, const Acceleration& a, const Heat& h, const Life& l) {
                visit(row, p), visit(row, v), visit(row, a), visit(row, h), visit(row, l);
                ++row;
            });
    };
    visit_components([&](std::size_t row, const auto& value) { peer->store(row, value); });
    for (int step = 0; step < 3; ++step) {
        shoal.step();
        step_peer();
    }
    bool agree = true;
    visit_components([&]<class Component>(std::size_t row, const Component& value) {
        agree = agree && is_close(value, peer->template load<Component>(row));
    });
    require_agreement(agree, name + " and Shoal");
    return {name, step_peer};
}

} // namespace shoal::bench
