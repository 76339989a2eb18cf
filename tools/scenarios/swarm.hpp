#pragma once

// Bodies fall around a soft attractor inside a box, and heat up as they go.

#include <shoal/kernel/fields.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <cmath>

namespace shoal::scenarios::swarm {

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    float x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);
struct Acceleration {
    float x, y, z;
};
SHOAL_FIELDS(Acceleration, x, y, z);
struct Heat {
    float heat, cap;
};
SHOAL_FIELDS(Heat, heat, cap);
struct Life {
    float age, span;
};
SHOAL_FIELDS(Life, age, span);

inline constexpr float dt = 1.0F / 60;
inline constexpr float wall = 100;
inline constexpr float top_speed = 8;

// The systems stand here so that the benchmarks can run the very same bodies in plain loops.

inline constexpr auto attract = [](const Position& p, Acceleration& a) {
    const float softened = (p.x * p.x) + (p.y * p.y) + (p.z * p.z) + 1;
    const float pull = -50 / (softened * std::sqrt(softened));
    a = {pull * p.x, pull * p.y, pull * p.z};
};

inline constexpr auto accelerate = [](Velocity& v, const Acceleration& a) {
    v = {v.x + (a.x * dt), v.y + (a.y * dt), v.z + (a.z * dt)};
};

inline constexpr auto limit_speed = [](Velocity& v) {
    const float speed_squared = (v.x * v.x) + (v.y * v.y) + (v.z * v.z);
    if (speed_squared > top_speed * top_speed) {
        const float scale = top_speed / std::sqrt(speed_squared);
        v = {v.x * scale, v.y * scale, v.z * scale};
    }
};

inline constexpr auto drift = [](Position& p, const Velocity& v) {
    p = {p.x + (v.x * dt), p.y + (v.y * dt), p.z + (v.z * dt)};
};

inline constexpr auto bounce = [](const Position& p, Velocity& v) {
    const auto reflect = [](float x, float speed) { return std::abs(x) > wall && x * speed > 0 ? -speed : speed; };
    v = {reflect(p.x, v.x), reflect(p.y, v.y), reflect(p.z, v.z)};
};

inline constexpr auto warm = [](Heat& h, const Velocity& v) {
    h.heat = std::min(h.cap, (0.99F * h.heat) + (((v.x * v.x) + (v.y * v.y) + (v.z * v.z)) * dt));
};

inline constexpr auto grow_old = [](Life& life) {
    life.age += dt;
    if (life.age > life.span) {
        life.age = 0;
    }
};

void populate(World& world, std::size_t entities);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::swarm
