// Grid fields in tiles, against one plain world.

#include "support/catch.hpp"
#include "tiles/reruns.hpp"

#include <shoal/spatial.hpp>

#include <map>

namespace tiled_fields {

using namespace shoal;

struct Flat {
    std::array<float, 2> at;
};
SHOAL_FIELDS(Flat, at);
struct Deep {
    std::array<float, 3> at;
};
SHOAL_FIELDS(Deep, at);
struct Scent {
    float amount;
};
SHOAL_FIELDS(Scent, amount);
/// Deposits here add up exactly, so their order, which tiles do change, leaves no trace.
struct Litter {
    float mass;
};
SHOAL_FIELDS(Litter, mass);
struct Sensed {
    std::array<double, 3> values;
};
SHOAL_FIELDS(Sensed, values);

constexpr int steps = 8;

template <class Position>
struct Model {
    static constexpr std::size_t dimensions = Position{}.at.size();
    static constexpr int reach = dimensions == 2 ? 2 : 1;
    using Air = GridField<Scent, dimensions, reach>;
    using Ground = GridField<Litter, dimensions>;
    using Cell = std::array<int, dimensions>;

    explicit Model(std::uint64_t number) : seed(number) {
        Random random(seed, "model");
        grid.spacing = random.chance(0.5) ? 0.5 : 2;
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            counts[axis] = 1 + random.below(dimensions == 2 ? 4U : 3U);
            // The narrowest tiles have just the cells that their neighbours need.
            grid.cells[axis] = (static_cast<int>(counts[axis]) * (reach + 1)) + (random.below(3) * random.below(5));
            grid.edges[axis] = std::array{GridEdge::periodic, GridEdge::no_flux, GridEdge::fixed}[random.below(3U)];
            grid.origin[axis] = random.below(9) - 4;
        }
        jumps = random.chance(0.5) ? 0.1 : 0;
    }

    /// A point moves by up to so many eighths of a cell.
    [[nodiscard]] Position moved(Position p, Random& random, int eighths) const {
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            const double low = grid.origin[axis];
            const double x = p.at[axis] + ((random.below((2 * eighths) + 1) - eighths) * grid.spacing / 8);
            const double high = low + (static_cast<double>(grid.cells[axis]) * grid.spacing);
            p.at[axis] = static_cast<float>(grid.edges[axis] == GridEdge::periodic ? x : std::clamp(x, low, high));
        }
        return p;
    }

    void populate(World& world) const {
        Air air(grid, {1}, {5});
        Random random(seed, "air");
        for (int nth = 0; nth < 30; ++nth) {
            const auto cell = air.template random_cell<Cell>(random);
            air.set(cell, {random.uniform(0.F, 9.F)});
        }
        world.insert_resource(std::move(air));
        world.insert_resource(Ground(grid));
        world.spawn_many(150, [this](std::size_t nth) {
            Random start(seed, "start", nth);
            return std::tuple{moved({}, start, 80), Sensed{}, Scent{}};
        });
    }

    void add_systems(Schedule& schedule) const {
        schedule.add("walk",
                     [this](Position& p, Random random) { p = moved(p, random, random.chance(jumps) ? 200 : 1); });
        schedule.add("drop", [](const Position& p, DepositInto<Ground> ground) { ground.add(p, {1}); });
        schedule.add("spill", [this](const Position& p, Res<Air> air, DepositInto<Ground> ground, Random random) {
            // A point right on an edge would get weights that are not exact.
            auto point = air->centre_of(p);
            std::ranges::for_each(point, [&](auto& x) { x += grid.spacing * (random.chance(0.5) ? 0.25 : -0.25); });
            ground.spread(point, {3});
        });
        schedule.add("scatter",
                     [](const Lanes<Position>& p, DepositLanesInto<Ground> ground) { ground.add(p, {{0.5F}}); });
        schedule.add("rain", [](Res<Air> air, DepositInto<Ground> ground, Random random) {
            ground.add(air->template random_cell<Cell>(random), {7});
        });
        schedule.add("blow", [](StencilOf<Air> air, StencilOf<const Ground> ground, Random random) {
            const auto near = [&](const auto& stencil, int most) {
                Cell step{};
                std::ranges::generate(step, [&] { return random.below((2 * most) + 1) - most; });
                return std::apply(stencil, step);
            };
            const float litter = near(ground, 1).mass;
            air->amount = (air->amount + near(air, reach).amount + litter) / 3;
        });
        // It takes several substeps.
        schedule.add("waft", DiffusionOf<Air>{.coefficient = {static_cast<float>(grid.spacing * grid.spacing / 3)}});
        schedule.add("puff",
                     [](ResMut<Air> air, Random random) { air->set(air->template random_cell<Cell>(random), {50}); });
        schedule.add("sniff", [](const Lanes<Position>& p, Lanes<Scent>& scent, Res<Air> air) {
            scent.amount = air->at(p).amount + air->interpolated(p).amount + air->gradient(p).front().amount;
        });
        schedule.add("sense",
                     [](const Position& p, const Scent& scent, Sensed& sensed, Res<Air> air, Res<Ground> ground) {
                         const auto slopes = ground->gradient(p);
                         sensed.values[0] += air->at(p).amount + scent.amount;
                         sensed.values[1] += air->interpolated(p).amount + ground->interpolated(p).mass;
                         sensed.values[2] += slopes.front().mass + (3 * slopes.back().mass);
                     });
    }

    std::uint64_t seed;
    GridOptions grid;
    std::array<std::uint32_t, 3> counts{};
    double jumps;
};

/// The values of each cell, by its number, and of each entity, by its id.
struct Contents {
    std::map<std::size_t, std::array<float, 2>> cells;
    std::map<GlobalId, std::array<double, 3>> entities;
};

void require_equal(const auto& found, const auto& expected) {
    REQUIRE(found.size() == expected.size());
    if (const auto [ours, theirs] = std::ranges::mismatch(found, expected); ours != found.end()) {
        CAPTURE(ours->first, ours->second, theirs->first, theirs->second);
        FAIL("tiles differ from one world");
    }
}

template <class M>
void add_contents(const World& world, Contents& contents) {
    world.each(
        [&](CellOf<const typename M::Air> air, CellOf<const typename M::Ground> ground, Res<typename M::Air> field) {
            contents.cells[field->cell_number(air.coordinates())] = {air->amount, ground->mass};
        });
    world.each([&](GlobalId id, const Sensed& sensed) { contents.entities[id] = sensed.values; });
}

template <class Position>
void check_model(std::uint64_t seed) {
    using M = Model<Position>;
    const M model(seed);
    CAPTURE(seed, model.counts, model.grid.cells, model.grid.edges, model.grid.spacing, model.jumps);
    const shoal::test::TiledModel tiled{
        [&](World& world) { model.populate(world); },
        [&](Schedule& schedule) { model.add_systems(schedule); },
        {.counts = model.counts, .seed = seed, .position = ComponentType::of<Position>(), .settings = {.threads = 1}}};
    TiledWorld tiles(tiled.populate, tiled.add_systems, tiled.options);
    World plain(seed);
    Schedule schedule;
    model.populate(plain);
    model.add_systems(schedule);
    for (int step = 0; step < steps; ++step) {
        CAPTURE(step);
        schedule.run(plain);
        tiles.step();
        Contents expected;
        Contents found;
        add_contents<M>(plain, expected);
        const std::size_t cells = tiles.sum([&](const World& tile) {
            const std::size_t before = found.cells.size();
            add_contents<M>(tile, found);
            return found.cells.size() - before;
        });
        REQUIRE(cells == plain.resource<typename M::Air>().cell_count());
        require_equal(found.cells, expected.cells);
        require_equal(found.entities, expected.entities);
    }
    CHECK(shoal::test::hash_of_rerun(tiled, steps, seed) == tiles.hash());
}

TEST_CASE("fields in a plane of tiles equal those of one world", "[tiles]") {
    check_model<Flat>(GENERATE(Catch::Generators::range(0, 16)));
}

TEST_CASE("fields in a space of tiles equal those of one world", "[tiles]") {
    check_model<Deep>(GENERATE(Catch::Generators::range(0, 16)));
}

TEST_CASE("a use of a field that one tile can't answer is refused", "[tiles]") {
    using Ground = Model<Flat>::Ground;
    const GridEdge edge = GENERATE(GridEdge::periodic, GridEdge::no_flux);
    const auto step = [edge](std::uint32_t tiles, const auto& body) {
        const auto fill = [edge](World& world) {
            world.insert_resource(Ground({.cells = {40, 4}, .edges = {edge, edge}}));
            world.spawn(Flat{{9.5F, 1}});
        };
        const auto add = [&](Schedule& schedule) { schedule.add("use", body); };
        TiledWorld(fill, add, {.counts = {tiles, 1}, .position = ComponentType::of<Flat>()}).step();
    };
    const auto read = [](const Flat&, Res<Ground> ground) { static_cast<void>(ground->at({12, 1})); };
    const auto deposit = [](const Flat&, DepositInto<Ground> ground) { ground.add({12, 1}, {1}); };
    CHECK_NOTHROW(step(2, read));
    CHECK_NOTHROW(step(2, deposit));
    CHECK_REFUSED(step(4, read), "a cell that another tile has");
    CHECK_REFUSED(step(4, deposit), "a cell that another tile has");
    CHECK_REFUSED(step(21, read), "use fewer tiles along x");
    const auto read_too_soon = [](ResMut<Ground> ground, ParallelFor parallel) {
        DiffusionOf<Ground>{.coefficient = {1}}(ground, parallel);
        static_cast<void>(ground->at({20, 1}));
    };
    CHECK_REFUSED(step(2, read_too_soon), "has just diffused it");
}

TEST_CASE("a system reads the cells that it has just set, in any tile", "[tiles]") {
    using Ground = Model<Flat>::Ground;
    const GridEdge edge = GENERATE(GridEdge::periodic, GridEdge::no_flux);
    const auto fill = [edge](World& world) { world.insert_resource(Ground({.cells = {4, 4}, .edges = {edge, edge}})); };
    const auto add = [](Schedule& schedule) {
        schedule.add("copy", [](ResMut<Ground> ground) {
            ground->set({1, 0}, {8});
            ground->set({2, 2}, {ground->at({1, 0}).mass + ground->interpolated({1.5, 0.25}).mass});
        });
    };
    TiledWorld tiles(fill, add, {.counts = {2, 1}});
    tiles.step();
    const double total = tiles.sum([](const World& tile) {
        double mass = 0;
        tile.each([&](CellOf<const Ground> cell) { mass += cell->mass; });
        return mass;
    });
    CHECK(total == (edge == GridEdge::periodic ? 22 : 24));
}

} // namespace tiled_fields
