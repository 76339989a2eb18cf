#include "scenarios/grains.hpp"

#include "scenarios/vec3.hpp"

#include <shoal/spatial.hpp>

namespace shoal::scenarios::grains {

/// How far the two surfaces have been dragged past each other without slipping.
struct Shear {
    double x, y, z;
};
SHOAL_FIELDS(Shear, x, y, z);
struct Vector {
    double x, y, z;
};
SHOAL_FIELDS(Vector, x, y, z);
struct Load {
    Vector force, torque;
};
SHOAL_FIELDS(Load, force, torque);

namespace {

using Touching = NeighborList<Position, SizedBy<Radius>, Carry<Velocity, Spin>, PerContact<Shear>>;
using Doubles = Batch<double>;

struct Collision {
    auto operator()(Touching::Pairs& pair) const {
        const Doubles r1 = pair.own<Radius>().value;
        const Doubles r2 = pair.other<Radius>().value;
        const Doubles distance = sqrt(pair.distance_squared);
        const Vec3 normal = (1 / distance) * vec(pair.offset);
        const Vec3 velocity = vec(pair.own<Velocity>()) - vec(pair.other<Velocity>());
        const Doubles approach = dot(velocity, normal);
        const Doubles reduced_mass =
            mass_per_cube * (r1 * r1 * r1) * (r2 * r2 * r2) / ((r1 * r1 * r1) + (r2 * r2 * r2));
        const Doubles push = (stiffness * (r1 + r2 - distance)) + (damping * reduced_mass * approach);

        const Vec3 rolling = cross((r1 * vec(pair.own<Spin>())) + (r2 * vec(pair.other<Spin>())), normal);
        Vec3 shear = vec(pair.contact()) + (Doubles(dt) * (velocity - (approach * normal) + rolling));
        shear = shear - (dot(shear, normal) * normal);
        const Doubles wanted = shear_stiffness * sqrt(dot(shear, shear));
        const Doubles allowed = friction * abs(push);
        shear = select(wanted > allowed, allowed / wanted, Doubles(1)) * shear;
        assign(pair.contact(), shear);

        const Vec3 drag = Doubles(-shear_stiffness) * shear;
        Lanes<Load> own;
        Lanes<Load> other;
        assign(own.force, drag - (push * normal));
        assign(other.force, (push * normal) - drag);
        assign(own.torque, r1 * cross(normal, drag));
        assign(other.torque, r2 * cross(normal, drag));
        return pair.each_end(own, other);
    }
};

// This is the leapfrog scheme, in which velocities are half a step behind the positions.
constexpr auto move = [](Position& p, Velocity& v, Spin& spin, const Radius& radius, const Load& load, Res<Bin> bin) {
    const double r = radius.value;
    const double mass = mass_per_cube * r * r * r;
    const auto between = [&](double at, double speed, double side) {
        return wall_push(at, speed, r, mass) - wall_push(side - at, -speed, r, mass);
    };
    const Vec3 outside{between(p.x, v.x, bin->length), wall_push(p.y, v.y, r, mass) - mass,
                       between(p.z, v.z, bin->depth)};
    assign(v, vec(v) + ((dt / mass) * (vec(load.force) + outside)));
    assign(spin, vec(spin) + ((dt / (0.4 * mass * r * r)) * vec(load.torque)));
    assign(p, vec(p) + (dt * vec(v)));
};

void pour(World& world, const Bin& bin, std::size_t count, const std::invocable<std::size_t> auto& grain_at) {
    world.insert_resource(bin);
    world.insert_resource(Touching());
    world.spawn_many(count, [&grain_at](std::size_t i) {
        const Grain grain = grain_at(i);
        return std::tuple{grain.position, grain.velocity, grain.spin, grain.radius, Load{}};
    });
}

} // namespace

void populate(World& world, std::span<const Grain> grains, const Bin& bin) {
    pour(world, bin, grains.size(), [grains](std::size_t i) { return grains[i]; });
}

void populate(World& world, std::size_t count) {
    constexpr double spacing = 1.3;
    constexpr std::size_t most_layers = 32;
    std::size_t side = 1;
    while (side * side * std::min(2 * side, most_layers) < count) {
        ++side;
    }
    const double width = spacing * static_cast<double>(side);
    Random random(world.seed(), "grains");
    pour(world, {2 * width, width}, count, [&](std::size_t i) -> Grain {
        const double radius = random.uniform(0.4, 0.6);
        const auto near_site = [&](std::size_t site) {
            return (spacing * static_cast<double>(site)) + random.uniform(radius, spacing - radius);
        };
        return {{(width / 2) + near_site(i % side), near_site(i / side / side), near_site(i / side % side)},
                {0, -2, 0},
                {},
                {radius}};
    });
}

TileExtent extent(const World& world) {
    const Bin& bin = world.resource<Bin>();
    return {{}, {bin.length, std::min(bin.depth, 20.0), bin.depth}};
}

void add_systems(Schedule& schedule) {
    schedule.add("collide", [](Load& load, PairSum<Touching, Collision> contacts) { load = *contacts; });
    schedule.add("move", move);
}

} // namespace shoal::scenarios::grains
