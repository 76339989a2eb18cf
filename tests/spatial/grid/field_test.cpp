#include "spatial/grid/plain_grid.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"
#include "support/steps.hpp"

#include <set>

using namespace shoal;
using namespace test;

namespace grid_fields {

struct Mixed {
    std::uint8_t small;
    std::array<std::uint32_t, 2> pair;
    std::uint64_t large;

    friend bool operator==(const Mixed&, const Mixed&) = default;
};
SHOAL_FIELDS(Mixed, small, pair, large);
struct Heat {
    double degrees;
};
SHOAL_FIELDS(Heat, degrees);
struct Ink {
    float amount;
};
SHOAL_FIELDS(Ink, amount);
struct Life {
    std::uint8_t alive;
};
SHOAL_FIELDS(Life, alive);
struct Sum {
    std::int64_t value;
};
SHOAL_FIELDS(Sum, value);

using Plate = GridField<Heat, 2>;
using Board = GridField<Life, 2>;

namespace {

Mixed any_mixed(Random& random) {
    return {random.below<std::uint8_t>(255), {random.below(1000U), random.below(1000U)}, random.bits()};
}

/// Depends on each neighbour, and on which is where.
template <std::size_t Dim>
Mixed stirred(const std::array<std::array<int, Dim>, 4>& offsets, const auto& value_at) {
    Mixed next{};
    for (const auto& offset : offsets) {
        const Mixed seen = value_at(offset);
        next = {static_cast<std::uint8_t>((3 * next.small) + seen.small),
                {(5 * next.pair[1]) + seen.pair[0], seen.pair[1]},
                (7 * next.large) + seen.large};
    }
    return next;
}

template <std::size_t Dim>
void check_stencil(std::uint64_t seed, std::array<int, Dim> most) {
    using Field = GridField<Mixed, Dim, 2>;
    using Cell = std::array<int, Dim>;
    Random random(seed, "stencil");
    const PlainGrid<Dim> grid(random, most);
    const Mixed outside = any_mixed(random);
    std::array<Cell, 4> offsets{};
    for (Cell& offset : offsets) {
        std::ranges::generate(offset, [&] { return random.below(5) - 2; });
    }
    Field field(grid.options, {}, outside);
    std::vector<Mixed> plain;
    for (const Cell& cell : grid.cells) {
        field.set(cell, plain.emplace_back(any_mixed(random)));
    }
    World world;
    world.insert_resource(std::move(field));
    Schedule schedule(varied_settings().at(seed % varied_settings().size()));
    schedule.add("stir", [=](StencilOf<Field> cell) {
        *cell = stirred<Dim>(offsets, [&](const Cell& offset) { return std::apply(cell, offset); });
    });
    schedule.add("mark", [](CellOf<Field> cell) {
        cell->pair[0] += cell.coordinates().front() + (100 * cell.coordinates().back());
    });
    schedule.add("sum", [](CellOf<const Field> cell, Reduce<Sum> sum) { sum.add({cell->pair[0]}); });

    for (int step = 0; step < 3; ++step) {
        schedule.run(world);
        std::vector<Mixed> next;
        std::int64_t sum = 0;
        for (const Cell& cell : grid.cells) {
            next.push_back(stirred<Dim>(offsets, [&](Cell at) {
                std::ranges::transform(at, cell, at.begin(), std::plus{});
                const std::optional<std::size_t> number = grid.shown_at(at);
                return number ? plain[*number] : outside;
            }));
            sum += next.back().pair[0] += cell.front() + (100 * cell.back());
        }
        plain = next;
        REQUIRE(std::ranges::equal(plain, grid.cells, {}, {},
                                   [&](const Cell& cell) { return world.resource<Field>().at(cell); }));
        REQUIRE(world.resource<Sum>().value == sum);
        const std::uint64_t hash = world.hash();
        step == 0 ? reload(world) : static_cast<void>(world = World(world));
        REQUIRE(world.hash() == hash);
    }
}

double total_heat(const World& world) {
    double total = 0;
    world.each([&](CellOf<const Plate> cell) { total += cell->degrees; });
    return total;
}

} // namespace

TEST_CASE("stencils agree with plain loops, at any edges and across copies and snapshots") {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        CAPTURE(seed);
        check_stencil<2>(seed, seed % 3 == 0 ? std::array{4, 3} : std::array{150, 60});
        check_stencil<3>(seed, seed % 3 == 0 ? std::array{2, 3, 2} : std::array{20, 9, 12});
    }
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
        check_stencil<2>(seed, {9000, 3}); // Its lines are longer than a block.
    }
}

TEST_CASE("the R-pentomino has its known populations", "[long]") {
    Board board({.cells = {560, 560}, .edges = {GridEdge::fixed, GridEdge::fixed}});
    for (const auto& [x, y] : {std::pair{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}}) {
        board.set({280 + x, 280 + y}, {1});
    }
    World world;
    world.insert_resource(board);
    Schedule schedule;
    schedule.add("live", [](StencilOf<Board> cell) {
        const auto row = [&](int y) { return cell(-1, y).alive + cell(0, y).alive + cell(1, y).alive; };
        const int block = row(-1) + row(0) + row(1);
        cell->alive = block == 3 || (block == 4 && cell->alive != 0) ? 1 : 0;
    });
    const auto alive_after = [&](int steps) {
        run(schedule, world, steps);
        std::vector<std::array<int, 2>> cells;
        world.each([&](CellOf<const Board> cell) { cells.insert(cells.end(), cell->alive, cell.coordinates()); });
        return cells;
    };
    CHECK(alive_after(100).size() == 121);
#if defined(NDEBUG) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // It would take a minute.
    CHECK(alive_after(900).size() == 156);
    const auto last = alive_after(103);
    CHECK(last.size() == 116);
    CHECK(std::ranges::max(last)[0] - std::ranges::min(last)[0] + 1 == 501);
    CHECK(last.back()[1] - last.front()[1] + 1 == 525);
#endif
}

TEST_CASE("diffusion multiplies a Fourier mode by the five-point factor, in substeps where it must") {
    const auto [rate, substeps] =
        GENERATE(std::pair{0.1, 1}, std::pair{0.24, 1}, std::pair{0.25, 2}, std::pair{3.0, 24});
    constexpr double spacing = 0.5;
    constexpr double dt = 2;
    const std::array wave{2 * std::numbers::pi * 3 / (96 * spacing), 2 * std::numbers::pi * 5 / (400 * spacing)};
    const auto mode = [=](std::array<double, 2> at) { return std::sin((wave[0] * at[0]) + (wave[1] * at[1])); };
    World start;
    start.insert_resource(
        Plate({.cells = {96, 400}, .edges = {GridEdge::periodic, GridEdge::periodic}, .spacing = spacing}));
    start.each([&](CellOf<Plate> cell) { cell->degrees = mode(cell.centre()); });
    const double factor =
        1 - (4 * rate / substeps *
             (std::pow(std::sin(wave[0] * spacing / 2), 2) + std::pow(std::sin(wave[1] * spacing / 2), 2)));
    const double left = std::pow(factor, 3 * substeps) * std::exp(-0.05 * dt * 3);

    std::set<std::uint64_t> hashes;
    for (const std::size_t threads : {1, 7}) {
        World world = start;
        Schedule schedule({.threads = threads});
        schedule.add("diffuse",
                     DiffusionOf<Plate>{.coefficient = {rate * spacing * spacing / dt}, .decay = {0.05}, .dt = dt});
        run(schedule, world, 3);
        double error = 0;
        world.each([&](CellOf<const Plate> cell) {
            error = std::max(error, std::abs(cell->degrees - (left * mode(cell.centre()))));
        });
        CHECK(error < 1e-13);
        hashes.insert(world.hash());
    }
    CHECK(hashes.size() == 1);
}

TEST_CASE("no heat crosses a no-flux edge, and a fixed one sets the level") {
    const GridEdge edge = GENERATE(GridEdge::no_flux, GridEdge::fixed);
    Plate plate({.cells = {5, 4}, .edges = {edge, GridEdge::no_flux}}, {0}, {7});
    plate.set({0, 3}, {100});
    World world;
    world.insert_resource(plate);
    Schedule schedule;
    schedule.add("diffuse", DiffusionOf<Plate>{.coefficient = {50}});
    run(schedule, world, 4);
    CHECK(world.resource<Plate>().at({4, 0}).degrees == Approx(edge == GridEdge::fixed ? 7 : 5));
    CHECK(total_heat(world) == Approx(edge == GridEdge::fixed ? 140 : 100));
}

TEST_CASE("diffusion in floats leaves no checkerboard, and loses no slow decay") {
    using Film = GridField<Ink, 2>;
    const float coefficient = GENERATE(0.25F, 1.0F, 30.0F);
    World world;
    Film film({.cells = {4, 4}, .edges = {GridEdge::periodic, GridEdge::periodic}});
    film.set({1, 1}, {24});
    world.insert_resource(std::move(film));
    Schedule schedule;
    schedule.add("diffuse", DiffusionOf<Film>{.coefficient = {coefficient}, .decay = {1e-5F}});
    run(schedule, world, 100);
    world.each([](CellOf<const Film> cell) { CHECK(1.5 - cell->amount == Approx(1.5e-3).epsilon(0.02)); });
    CHECK_REFUSED(film.at({1, 1}), "moved from"); // NOLINT(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
}

TEST_CASE("systems over cells are fused, ordered and timed as those over rows are") {
    World start(1);
    start.enable_change_detection<Board>();
    start.insert_resource(Plate({.cells = {300, 50}}));
    start.insert_resource(Board({.cells = {300, 50}}));
    std::set<std::uint64_t> hashes;
    for (const Settings& settings : varied_settings()) {
        World world = start;
        Schedule schedule(settings);
        schedule.add("warm", [](CellOf<Plate> cell, Random random) { cell->degrees += random.uniform<double>(); });
        schedule.add("ignite", [](CellOf<const Plate> plate, CellOf<Board> cell, Commands& commands) {
            if (plate->degrees > 0.9 && std::exchange(cell->alive, 1) == 0) {
                commands.spawn(Heat{plate.centre()[0]});
            }
        });
        schedule.add("cool",
                     [](StencilOf<const Board> fire, CellOf<Plate> cell) { cell->degrees -= fire(1, 0).alive; });
        schedule.add("burn", [](Heat& heat) { ++heat.degrees; });
        schedule.add("watch", [](Reduce<Sum> sum) { sum.add({1}); }).run_if([](TicksOf<Res<Board>> board) {
            return board.is_changed();
        });
        Profile profile;
        schedule.run(world, profile);
        CHECK(world.count<Heat>() == Approx(1500).margin(150));
        schedule.run(world);
        hashes.insert(world.hash());
        CHECK(world.resource<Sum>().value == 1);
        CHECK(schedule.groups().front().size() == (settings.fusion ? 2 : 1));
        CHECK(schedule.groups().size() == (settings.fusion ? 4 : 5));
        CHECK(std::ranges::count_if(profile.systems(), [](const auto& system) {
                  return system.name == "ignite" && system.seconds > 0;
              }) == 1);
    }
    CHECK(hashes.size() == 1);
}

TEST_CASE("after a throw a stencil's field is unchanged, and any field's edges show its cells") {
    World world;
    world.insert_resource(Plate({.cells = {4, 4}, .edges = {GridEdge::periodic, GridEdge::periodic}}, {1}));
    const std::uint64_t before = world.hash();
    CHECK_REFUSED(world.each([](StencilOf<Plate> cell) { cell->degrees = 5 + cell(cell.coordinates()[1], 0).degrees; }),
                  "reach of 1");
    CHECK(world.hash() == before);
    const auto fail_halfway = [](CellOf<Plate> cell) {
        cell->degrees = cell.coordinates()[1] < 2 ? 3 : throw Error("halfway");
    };
    CHECK_REFUSED(world.each(fail_halfway), "halfway");
    CHECK(world.resource<Plate>().gradient({0, 3})[1].degrees == 1);
}

TEST_CASE("a field refuses what it can't hold or do") {
    CHECK_REFUSED(Plate({.cells = {0, 4}}), "0 cells along x");
    CHECK_REFUSED(Plate({.cells = {4, -1}}), "-1 cells along y");
    CHECK_REFUSED(Plate({.cells = {4, 4, 4}}), "two dimensions");
    CHECK_REFUSED(Plate({.cells = {INT64_MAX, 2}}), "2^23");
    CHECK_REFUSED((GridField<Heat, 3>({.cells = {1 << 22, 1 << 22, 1 << 22}})), "2^30");
    CHECK_REFUSED((GridField<Heat, 3, 8>({.cells = {1, 1 << 15, 1 << 15}})), "halo");
    CHECK_REFUSED(Plate({.cells = {4, 4}, .spacing = 0}), "spacing");

    Plate plate({.cells = {4, 4}, .edges = {GridEdge::periodic}, .spacing = 0.1});
    CHECK_REFUSED(plate.set({-1, 4}, {1}), "no cell (-1, 4)", "y runs from 0 to 3");
    CHECK_REFUSED(plate.at(std::array{0.0F, 0.41F}), "y = 0.4", "not periodic");
    CHECK_REFUSED(plate.at(std::array{0.0, -1e-9}), "y = -1e-09");
    CHECK_REFUSED(plate.interpolated({std::nan(""), 0}), "x = nan");
    CHECK(plate.cell_of(std::array{-1e-20F, 0.4F}) == std::array{3, 3});
    const Plate ring({.cells = {200, 1}, .edges = {GridEdge::periodic}});
    CHECK(ring.cell_of(std::array{0U - 1, 0U})[0] == 199);
    CHECK(ring.cell_of(std::array<std::uint8_t, 2>{255, 0})[0] == 199);
    CHECK(ring.cell_of(std::array<std::uint8_t, 2>{201, 0})[0] == 1);

    World world;
    CHECK_REFUSED(world.each([](CellOf<Plate>) {}), "GridField", "resource");
    world.insert_resource(plate);
    world.insert_resource(Board({.cells = {4, 5}}));
    CHECK_REFUSED(world.each([](CellOf<Plate>, CellOf<Board>) {}), "counts of cells differ");
    CHECK_REFUSED(world.each([](CellOf<Plate>, StencilOf<const Plate>) {}), "one StencilOf");
    for (const double coefficient : {-1.0, 1e9}) {
        Schedule schedule;
        schedule.add("diffuse", DiffusionOf<Plate>{.coefficient = {coefficient}});
        CHECK_REFUSED(schedule.run(world), coefficient < 0 ? "not negative" : "substeps");
    }
    CHECK(total_heat(world) == 0);
}

} // namespace grid_fields
