#pragma once

// The plane that `flock` and `predators` move on.

#include <shoal/kernel/fields.hpp>
#include <shoal/kernel/math.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/kernel/resource.hpp>

#include <cmath>
#include <numbers>

namespace shoal::scenarios::torus {

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
/// Per step.
struct Velocity {
    float x, y;
};
SHOAL_FIELDS(Velocity, x, y);
struct Torus {
    float side;
};

inline Position anywhere(Random& random, float side) {
    return {random.uniform(0.0F, side), random.uniform(0.0F, side)};
}

inline Velocity any_heading(Random& random, float speed) {
    const float angle = random.uniform(0.0F, 2 * std::numbers::pi_v<float>);
    return {speed * math::cos(angle), speed * math::sin(angle)};
}

inline Velocity with_speed(float x, float y, float speed) {
    const float scale = speed / std::sqrt((x * x) + (y * y) + 1e-12F);
    return {x * scale, y * scale};
}

inline constexpr auto travel = [](Position& p, const Velocity& v, Res<Torus> torus) {
    const auto wrap = [side = torus->side](float x) { return x - (side * std::floor(x / side)); };
    p = {wrap(p.x + v.x), wrap(p.y + v.y)};
};

} // namespace shoal::scenarios::torus
