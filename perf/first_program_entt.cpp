// The README's first program in EnTT, to compare compile times.

#include <entt/entity/registry.hpp>

#include <iostream>

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Time {
    float dt;
};

int main() {
    entt::registry registry;
    const Time& time = registry.ctx().emplace<Time>(0.25F);
    for (std::size_t i = 0; i < 1'000'000; ++i) {
        const entt::entity entity = registry.create();
        registry.emplace<Position>(entity, 0.0F, static_cast<float>(i % 100));
        registry.emplace<Velocity>(entity, 1.0F, 0.0F);
    }

    for (int step = 0; step < 12; ++step) {
        registry.view<Velocity>().each([&](Velocity& v) { v.y -= 8 * time.dt; });
        registry.view<Position, const Velocity>().each([&](Position& p, const Velocity& v) {
            p.x += v.x * time.dt;
            p.y += v.y * time.dt;
        });
        registry.view<const Position>().each([&](entt::entity entity, const Position& p) {
            if (p.y < 0) {
                registry.destroy(entity);
            }
        });
    }
    std::cout << registry.view<Position>().size() << " still falling\n";
}
