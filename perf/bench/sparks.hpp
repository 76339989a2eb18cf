#pragma once

// A second frame of the same kind as `swarm`, so that the frame targets aren't met for one model alone. It has other
// components and arithmetic, reads a captured value, and its entities lie in four archetypes.

#include <shoal/shoal.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace shoal::bench::sparks {

struct Place {
    float x, y, z;
};
SHOAL_FIELDS(Place, x, y, z);
struct Motion {
    float x, y, z;
};
SHOAL_FIELDS(Motion, x, y, z);
struct Spin {
    float angle, rate;
};
SHOAL_FIELDS(Spin, angle, rate);
struct Glow {
    float red, green, blue, alpha;
};
SHOAL_FIELDS(Glow, red, green, blue, alpha);
struct Fuse {
    std::int32_t left, length;
};
SHOAL_FIELDS(Fuse, left, length);

template <int Number>
struct Emitter {};

inline constexpr float dt = 0.01F;

inline constexpr auto fall = [gravity = 9.8F](Motion& m) { m.y -= gravity * dt; };

inline constexpr auto swirl = [](const Place& p, Motion& m) {
    const float strength = dt * 20 / ((p.x * p.x) + (p.z * p.z) + 4);
    m = {m.x - (strength * p.z), m.y, m.z + (strength * p.x)};
};

inline constexpr auto drag = [](Motion& m) {
    const float kept = 1 / (1 + (0.001F * std::sqrt((m.x * m.x) + (m.y * m.y) + (m.z * m.z))));
    m = {m.x * kept, m.y * kept, m.z * kept};
};

inline constexpr auto fly = [](Place& p, const Motion& m) {
    p = {p.x + (m.x * dt), p.y + (m.y * dt), p.z + (m.z * dt)};
};

inline constexpr auto rebound = [](const Place& p, Motion& m) {
    if (p.y < 0 && m.y < 0) {
        m.y = 5 - (0.5F * m.y);
    }
};

inline constexpr auto tumble = [](Spin& spin) {
    spin.angle += spin.rate * dt;
    if (spin.angle > 1) {
        spin.angle -= 1;
    }
};

inline constexpr auto burn = [](Fuse& fuse, Glow& glow) {
    fuse.left = fuse.left > 0 ? fuse.left - 1 : fuse.length;
    const float share = static_cast<float>(fuse.left) / static_cast<float>(fuse.length);
    glow = {std::min(1.0F, 2 * share), share, share * share, (0.9F * glow.alpha) + (0.1F * share) + 0.001F};
};

template <int Number>
void emit(World& world, std::size_t count) {
    world.spawn_many(count, [streams = Random(world.seed(), "sparks", Number).bits()](std::size_t i) {
        Random random(streams, "spark", i);
        const auto upto = [&random](float limit) { return random.uniform(0.0F, limit); };
        const Place place{upto(20) - 10, upto(10), upto(20) - 10};
        const Motion motion{upto(4) - 2, upto(8), upto(4) - 2};
        const Spin spin{upto(1), upto(3)};
        return std::tuple{place, motion, spin, Glow{}, Fuse{random.below(200), 200}, Emitter<Number>{}};
    });
}

inline void populate(World& world, std::size_t entities) {
    emit<0>(world, entities - (3 * (entities / 4)));
    emit<1>(world, entities / 4);
    emit<2>(world, entities / 4);
    emit<3>(world, entities / 4);
}

inline void add_systems(Schedule& schedule) {
    schedule.add("fall", fall);
    schedule.add("swirl", swirl);
    schedule.add("drag", drag);
    schedule.add("fly", fly);
    schedule.add("rebound", rebound);
    schedule.add("tumble", tumble);
    schedule.add("burn", burn);
}

} // namespace shoal::bench::sparks
