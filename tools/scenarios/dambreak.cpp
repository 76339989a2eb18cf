#include "scenarios/dambreak.hpp"

#include "scenarios/vec3.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios::dambreak {

struct Weight {
    float sum;
};
SHOAL_FIELDS(Weight, sum);

namespace {

using Near = NeighborList<Position, Carry<Velocity, Fluid>>;
using Floats = Batch<float>;

struct Weighing {
    auto operator()(const Near::Pairs& pair) const {
        const Floats q = sqrt(pair.distance_squared) * (1 / support);
        const Floats square = (1 - q) * (1 - q);
        return pair.same(Lanes<Weight>{{square * square * (1 + (4 * q))}});
    }
};

/// Pressure, and Monaghan's artificial viscosity between particles that approach.
struct Pushing {
    auto operator()(const Near::Pairs& pair) const {
        const Lanes<Fluid> own = pair.own<Fluid>();
        const Lanes<Fluid> other = pair.other<Fluid>();
        const Floats approach = dot(vec(pair.own<Velocity>()) - vec(pair.other<Velocity>()), vec(pair.offset));
        const Floats drag = (2 * viscosity * smoothing) * max(approach, Floats(0)) /
                            ((pair.distance_squared + (0.01F * smoothing * smoothing)) * (own.density + other.density));
        const Floats fade = 1 - (sqrt(pair.distance_squared) * (1 / support));
        const Floats slope = (-20 * peak_density / (support * support)) * fade * fade * fade;
        Lanes<Velocity> push;
        assign(push, (slope * (own.stress + other.stress + drag)) * vec(pair.offset));
        return pair.opposite(push);
    }
};

} // namespace

void populate(World& world, std::size_t particles) {
    std::size_t wide = 1;
    while (2 * (wide + 1) * (wide + 1) * (wide + 1) <= particles) {
        ++wide;
    }
    const std::size_t per_sheet = 2 * wide * wide;
    const std::size_t sheets = std::max<std::size_t>((particles + per_sheet - 1) / per_sheet, 1);
    const auto column = static_cast<float>(wide);
    // Water that falls the column's height reaches a tenth of the speed of sound, and so stays nearly incompressible.
    world.insert_resource(Tank{column, 6 * column, static_cast<float>(sheets), 0.01F / (4 * column), 0});
    world.insert_resource(Near({.cutoff = support}));
    world.spawn_many(particles, [=, seed = world.seed()](std::size_t i) {
        Random random(seed, "dambreak", i);
        const auto middle = [&](std::size_t cell) { return static_cast<float>(cell) + random.uniform(0.49F, 0.51F); };
        return std::tuple{Position{middle(i / sheets % wide), middle(i / sheets / wide), middle(i % sheets)},
                          Velocity{}, Fluid{1, 0}};
    });
}

TileExtent extent(const World& world) {
    const Tank& tank = world.resource<Tank>();
    return {{}, {tank.length, 2 * tank.column, tank.depth}};
}

void add_systems(Schedule& schedule) {
    schedule.add("weigh", [](Fluid& fluid, PairSum<Near, Weighing> neighbors) {
        fluid = fluid_at(peak_density * (1 + neighbors->sum));
    });
    schedule.add("push", [](Velocity& v, PairSum<Near, Pushing> push) { assign(v, vec(v) + (dt * vec(*push))); });
    schedule.add("move", [](Position& p, Velocity& v, Res<Tank> tank) {
        const Vec3 outside{wall_push(p.x, tank->length), std::max(0.5F - p.y, 0.0F) - tank->gravity,
                           wall_push(p.z, tank->depth)};
        assign(v, vec(v) + (dt * outside));
        assign(p, vec(p) + (dt * vec(v)));
    });
    schedule.add("count", [](ResMut<Tank> tank) { ++tank->steps; });
}

} // namespace shoal::scenarios::dambreak
