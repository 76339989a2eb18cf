#include "spatial/grid/plain_grid.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

using namespace shoal;
using namespace test;

namespace grid_sampling {

struct Point {
    std::array<float, 3> at;
};
SHOAL_FIELDS(Point, at);
struct Scent {
    float a, b;

    friend bool operator==(const Scent&, const Scent&) = default;
};
SHOAL_FIELDS(Scent, a, b);
struct Reading {
    Scent cell, between;
    std::array<Scent, 3> slope;
};
SHOAL_FIELDS(Reading, cell, between, slope);
struct Muted {};
SHOAL_SPARSE(Muted);
struct Count {
    std::uint8_t visits;
};
SHOAL_FIELDS(Count, visits);

using Air = GridField<Scent, 3>;
using Cell = std::array<int, 3>;

namespace {

/// A random field and points in it. Those are at sixteenths of a cell, so that rounding can't move one to another.
struct Scene {
    Scene(std::uint64_t seed, std::size_t points, bool reaches_far_wall)
        : random(seed, "scene"), grid(random, {30, 6, 40}) {
        grid.options.spacing = 0.5;
        Air air(grid.options, {}, outside);
        for (const Cell& cell : grid.cells) {
            air.set(cell, values.emplace_back(any_scent()));
        }
        world.insert_resource(std::move(air));
        world.spawn_many(points, [&](std::size_t /*i*/) {
            Point point{};
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const int turns = grid.wraps(axis) ? random.below(5) - 2 : 0;
                const double in_cells = (random.below((16 * grid.count(axis)) + (reaches_far_wall ? 1 : 0)) / 16.0) +
                                        (turns * grid.count(axis));
                point.at.at(axis) = static_cast<float>(grid.options.origin.at(axis) + (0.5 * in_cells));
            }
            return std::tuple{point, any_scent(), Reading{}};
        });
    }

    Scent any_scent() { return {random.uniform(), random.uniform(-9.0F, 9.0F)}; }
    [[nodiscard]] double in_cells(const Point& point, std::size_t axis) const {
        return (point.at.at(axis) - grid.options.origin.at(axis)) / 0.5;
    }
    [[nodiscard]] Cell inside(Cell cell) const {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            cell.at(axis) = grid.wraps(axis) ? cell.at(axis) : std::clamp(cell.at(axis), 0, grid.count(axis) - 1);
        }
        return cell;
    }
    [[nodiscard]] Cell cell_of(const Point& point) const {
        const auto along = [&](std::size_t axis) { return static_cast<int>(std::floor(in_cells(point, axis))); };
        return inside({along(0), along(1), along(2)});
    }
    [[nodiscard]] Scent at(const Cell& cell) const {
        const std::optional<std::size_t> number = grid.shown_at(cell);
        return number ? values[*number] : outside;
    }
    Scent& value_in(const Cell& cell) { return values[grid.shown_at(inside(cell)).value_or(0)]; }
    /// Calls `visit(cell, weight)` for the eight whose centres surround the point.
    void each_corner(const Point& point, const std::function<void(Cell, float)>& visit) const {
        for (unsigned corner = 0; corner < 8; ++corner) {
            Cell cell{};
            double weight = 1;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const double x = in_cells(point, axis) - 0.5;
                cell.at(axis) = static_cast<int>(std::floor(x) + ((corner >> axis) & 1U));
                weight *= 1 - std::abs(x - cell.at(axis));
            }
            visit(cell, static_cast<float>(weight));
        }
    }

    [[nodiscard]] World after(const Settings& settings, const auto& system) const {
        World copy = world;
        Schedule schedule(settings);
        schedule.add("system", system);
        schedule.run(copy);
        return copy;
    }
    /// By the gradient, it also compares what lies beyond the edges.
    void check_field(const World& actual) const {
        const Air& air = actual.resource<Air>();
        REQUIRE(std::ranges::all_of(grid.cells, [&](const Cell& cell) {
            return air.at(cell) == at(cell) && air.gradient(cell)[0].a == slope(cell, 0) &&
                   air.gradient(cell)[2].a == slope(cell, 2);
        }));
    }
    [[nodiscard]] float slope(Cell cell, std::size_t axis) const {
        ++cell.at(axis);
        const float high = at(cell).a;
        cell.at(axis) -= 2;
        return high - at(cell).a;
    }

    Random random;
    PlainGrid<3> grid;
    Scent outside{3, -2};
    std::vector<Scent> values;
    World world;
};

} // namespace

TEST_CASE("samples agree with plain sums, and have the same bits in lanes") {
    const Scene scene(GENERATE(range(0, 12)), 300, true);
    const World by_rows = scene.after({}, [](const Point& point, Reading& reading, Res<Air> air) {
        reading = {air->at(point), air->interpolated(point), air->gradient(point)};
    });
    by_rows.each([&](const Point& point, const Reading& reading) {
        REQUIRE(reading.cell == scene.at(scene.cell_of(point)));
        double between = 0;
        scene.each_corner(point, [&](Cell cell, float weight) { between += weight * scene.at(cell).b; });
        REQUIRE(reading.between.b == Approx(between).margin(1e-5));
        for (std::size_t axis = 0; axis < 3; ++axis) {
            REQUIRE(reading.slope.at(axis).a == scene.slope(scene.cell_of(point), axis));
        }
    });
    const World by_lanes = scene.after({}, [](const Lanes<Point>& points, Lanes<Reading>& reading, Res<Air> air) {
        reading = {{air->at(points), air->interpolated(points), air->gradient(points)}};
    });
    CHECK(by_lanes.hash() == by_rows.hash());
}

TEST_CASE("deposits have the bits of a plain loop over the rows, on any threads") {
    const int seed = GENERATE(range(0, 4));
    Scene scene(seed, 40'000, false); // A point on that wall counts as just inside, which would round its weights.
    if (seed % 2 == 0) {              // Most blocks then lie within one thread's cells.
        Schedule sorting;
        sorting.add("sort", sort_rows_in_space<Air, Point>);
        sorting.run(scene.world);
    }
    scene.world.each([&](Entity entity, With<Point>, Commands& commands) {
        if (entity.index % 1000 < 30 && entity.index % 3 == 0) {
            commands.insert(entity, Muted{});
        }
    });
    const std::vector<Scent> start = scene.values;
    const auto add = [&](const Cell& cell, Scent scent, float weight) {
        Scent& value = scene.value_in(cell);
        value = {value.a + (weight * scent.a), value.b + (weight * scent.b)};
    };

    scene.world.each(
        [&](const Point& point, const Scent& scent, Without<Muted>) { add(scene.cell_of(point), scent, 1); });
    for (const std::size_t threads : {1, 7}) {
        scene.check_field(scene.after({.threads = threads}, [](const Point& point, const Scent& scent, Without<Muted>,
                                                               DepositInto<Air> air) { air.add(point, scent); }));
        scene.check_field(
            scene.after({.threads = threads}, [](const Lanes<Point>& points, const Lanes<Scent>& scents, Without<Muted>,
                                                 DepositLanesInto<Air> air) { air.add(points, scents); }));
    }

    scene.values = start;
    scene.world.each([&](const Point& point, const Scent& scent) {
        scene.each_corner(point, [&](Cell cell, float weight) { add(cell, scent, weight); });
    });
    for (const std::size_t threads : {1, 7}) {
        scene.check_field(scene.after({.threads = threads}, [](const Point& point, const Scent& scent,
                                                               DepositInto<Air> air) { air.spread(point, scent); }));
    }
}

TEST_CASE("a deposit that is refused changes nothing") {
    using Visits = GridField<Count, 2>;
    World world;
    world.insert_resource(Visits({.cells = {3, 3}}, {100}));
    world.insert_resource(Air({.cells = {3, 3, 3}}));
    world.spawn_many(4, [](std::size_t i) { return std::tuple{Point{{static_cast<float>(i * i), 0, 0}}}; });
    const std::uint64_t before = world.hash();
    CHECK_REFUSED(world.each([](const Point& point, DepositInto<Air> air) { air.add(point, {1, 1}); }), "x = 4");
    CHECK_REFUSED(world.each([](With<Point>, DepositInto<Visits> visits) { visits.add({1, 1}, {50}); }), "can't hold");
    const auto twice = [](const Lanes<Point>& /*points*/, DepositLanesInto<Air> air) {
        const Lanes<Point> corner{{{0, 0, 0}}};
        air.add(corner, {{1, 1}});
        air.add(corner, {{1, 1}});
    };
    CHECK_REFUSED(world.each(twice), "two deposits");
    CHECK(world.hash() == before);
    world.each([](With<Point>, DepositInto<Visits> visits) { visits.add({1, 1}, {30}); });
    CHECK(world.resource<Visits>().at({1, 1}).visits == 220);
}

} // namespace grid_sampling
