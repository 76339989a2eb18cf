#include "scenarios/soma.hpp"

#include <shoal/kernel/math.hpp>

namespace shoal::scenarios::soma {
namespace {

template <class Kind>
void seed(World& world, std::size_t count, std::int64_t side, Random& random) {
    world.insert_resource(Medium<Kind>({.cells = {side, side, side}}));
    world.spawn_many(count, [&](std::size_t /*i*/) {
        const auto anywhere = [&] { return random.uniform(radius, static_cast<float>(side) - radius); };
        return std::tuple{Position{anywhere(), anywhere(), anywhere()}, Kind{}};
    });
}

template <class Kind>
void add_kind(Schedule& schedule, const std::string& kind) {
    schedule.add(kind + " climb", [](Lanes<Position>& p, With<Kind>, Res<Medium<Kind>> medium) {
        const auto [x, y, z] = medium->gradient(p);
        const Batch<float> pace =
            speed / xsimd::sqrt((x.amount * x.amount) + (y.amount * y.amount) + (z.amount * z.amount) + 1e-12F);
        const Batch<float> far(static_cast<float>(medium->options().cells[0]) - radius);
        const auto moved = [&](Batch<float> from, Batch<float> slope) {
            return xsimd::min(xsimd::max(from + (pace * slope), Batch<float>(radius)), far);
        };
        p = {{moved(p.x, x.amount), moved(p.y, y.amount), moved(p.z, z.amount)}};
    });
    schedule.add(kind + " secrete", [](const Lanes<Position>& p, With<Kind>, DepositLanesInto<Medium<Kind>> medium) {
        medium.add(p, {{secretion}});
    });
    schedule.add(kind + " diffuse", DiffusionOf<Medium<Kind>>{.coefficient = {diffusion}, .decay = {decay}});
}

} // namespace

void populate(World& world, std::size_t cells) {
    const std::int64_t side =
        8 * std::max<std::int64_t>(1, std::lround(std::ceil(math::cbrt(static_cast<double>(cells)) / 8)));
    Random random(world.seed(), "start");
    seed<Red>(world, cells / 2, side, random);
    seed<Blue>(world, cells - (cells / 2), side, random);
}

void add_systems(Schedule& schedule) {
    schedule.add("sort", sort_rows_in_space<Medium<Red>, Position>).every(100);
    add_kind<Red>(schedule, "red");
    add_kind<Blue>(schedule, "blue");
}

} // namespace shoal::scenarios::soma
