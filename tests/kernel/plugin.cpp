#include "kernel/plugin.hpp"

#include "support/components.hpp"

namespace test {

struct Disputed {
    float a, b;
};

} // namespace test

namespace {

struct Private {
    int value;
};

} // namespace

namespace plugin {

shoal::Entity spawn_named(shoal::World& world) {
    return world.spawn(test::Name{"from the plugin"}, test::Position{10, 0, 0});
}

float sum_of_x(const shoal::World& world) {
    float sum = 0;
    world.each([&sum](const test::Position& p, const test::Name&) { sum += p.x; });
    return sum;
}

void add_private(shoal::World& world, shoal::Entity entity) { world.insert(entity, Private{2}); }

void add_disputed(shoal::World& world, shoal::Entity entity) { world.insert(entity, test::Disputed{}); }

} // namespace plugin
