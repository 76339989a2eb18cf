#include "scenarios/flock.hpp"

#include "scenarios/torus.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios::flock {
namespace {

using namespace torus;
using Boids = SpatialIndex<Position, Carry<Velocity>>;

constexpr float sight = 1;
constexpr float speed = 0.05F;
constexpr float mean_neighbors = 20;
constexpr float cohesion = 0.002F;
constexpr float separation = 0.01F;
constexpr float alignment = 0.08F;

constexpr auto steer = [](Entity self, const Position& p, Velocity& v, const Boids& boids) {
    float count = 0;
    Velocity turn{};
    boids.within(p, sight, [&](const Boids::Neighbor& other) {
        const auto& heading = other.get<Velocity>();
        const float pull = cohesion - (separation / (other.distance_squared + 0.01F));
        turn.x += (pull * other.offset.x) + (alignment * (heading.x - v.x));
        turn.y += (pull * other.offset.y) + (alignment * (heading.y - v.y));
        count += other.entity != self ? 1.0F : 0.0F;
    });
    // A boid finds itself too, with no offset and no difference in heading.
    if (count > 0) {
        v = with_speed(v.x + (turn.x / count), v.y + (turn.y / count), speed);
    }
};

} // namespace

void populate(World& world, std::size_t boids) {
    const float area = static_cast<float>(boids) * std::numbers::pi_v<float> * sight * sight / mean_neighbors;
    const float side = std::max(2 * sight, std::sqrt(area));
    world.insert_resource(Torus{side});
    world.insert_resource(Boids({.cell_size = sight, .box = {side, side}}));
    world.spawn_many(boids, [side, streams = Random(world.seed(), "flock")](std::size_t i) {
        Random random = streams.keyed(i);
        const Position position = anywhere(random, side);
        return std::tuple{position, any_heading(random, speed)};
    });
}

void add_systems(Schedule& schedule) {
    schedule.add("sort", sort_rows_in_space<Boids>).every(20);
    schedule.add("steer", steer);
    schedule.add("travel", travel);
}

} // namespace shoal::scenarios::flock
