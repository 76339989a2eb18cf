#include "scenarios/flock.hpp"

#include "scenarios/torus.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios::flock {

struct Urge {
    float x, y, neighbors;
};
SHOAL_FIELDS(Urge, x, y, neighbors);

namespace {

using namespace torus;
using Boids = SpatialIndex<Position, Carry<Velocity>>;

constexpr float mean_neighbors = 20;

struct Steering {
    static constexpr float cutoff = sight;

    auto operator()(const Boids::Pairs& pair) const {
        const Lanes<Velocity> own = pair.own<Velocity>();
        const Lanes<Velocity> other = pair.other<Velocity>();
        const Batch<float> pull = cohesion - (separation / (pair.distance_squared + 0.01F));
        const Batch<float> x = (pull * pair.offset.x) + (alignment * (other.x - own.x));
        const Batch<float> y = (pull * pair.offset.y) + (alignment * (other.y - own.y));
        return pair.each_end(Lanes<Urge>{{x, y, 1}}, Lanes<Urge>{{-x, -y, 1}});
    }
};

constexpr auto steer = [](Velocity& v, PairSum<Boids, Steering> urge) {
    const float share = 1 / std::max(urge->neighbors, 1.0F);
    v = with_speed(v.x + (share * urge->x), v.y + (share * urge->y), speed);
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
    schedule.add("sort", sort_rows_in_space<Boids>).every(50);
    schedule.add("steer", steer);
    schedule.add("travel", travel);
}

} // namespace shoal::scenarios::flock
