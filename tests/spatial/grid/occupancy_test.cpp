#include "spatial/grid/plain_grid.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/steps.hpp"

#include <map>
#include <set>

using namespace shoal;
using namespace test;

namespace occupancy {

template <std::size_t Dim>
struct Place {
    std::array<int, Dim> at;
};
SHOAL_FIELDS(Place<2>, at);
SHOAL_FIELDS(Place<3>, at);
struct Kind {
    std::uint16_t number;
};
SHOAL_FIELDS(Kind, number);
struct Ghost {};
struct Hidden {};
SHOAL_SPARSE(Hidden);
struct Narrow {
    std::int8_t x, y;
};
SHOAL_FIELDS(Narrow, x, y);
struct Spot {
    float x, y;
};
SHOAL_FIELDS(Spot, x, y);

using Seats = OccupancyGrid<Place<2>, OnePerCell>;
using Crowd = OccupancyGrid<Place<2>>;

namespace {

/// Agents that move, change, breed and kill at random in their turns, beside a plain list of where they are.
template <std::size_t Dim, bool IsSingle>
class Colony {
    using Cell = std::array<int, Dim>;
    using Grid = OccupancyGrid<Place<Dim>, Without<Ghost, Hidden>, Carry<Kind>,
                               std::conditional_t<IsSingle, OnePerCell, With<>>>;
    using Occupant = typename Grid::Occupant;

public:
    Colony(std::uint64_t seed, Cell most) : random_(seed, "colony"), plain_(random_, most), world_(seed) {
        world_.insert_resource(Grid(plain_.options));
        const double density = std::array{0.03, 0.5, 0.86, 1.0}.at(seed % 4);
        for (const Cell& cell : plain_.cells) {
            if (random_.chance(density)) {
                world_.spawn(Place<Dim>{cell}, any_kind());
            }
            if (random_.chance(0.1)) {
                random_.chance(0.5) ? world_.spawn(Place<Dim>{cell}, any_kind(), Ghost{})
                                    : world_.spawn(Place<Dim>{cell}, any_kind(), Hidden{});
            }
        }
    }

    void run() {
        Schedule schedule;
        schedule.add("act", [this](InRandomOrder, Entity self, Place<Dim>& place, Kind& kind, const Grid& grid,
                                   Commands& commands) {
            check(grid);
            act(self, place, kind, grid, commands);
        });
        for (int step = 0; step < 4; ++step) {
            members_.clear();
            world_.each([&](Entity entity, const Place<Dim>& place, const Kind& kind, Without<Ghost, Hidden>) {
                members_[entity] = {place.at, kind.number};
            });
            if (step % 2 == 0) {
                world_.each([&](const Grid& grid) { check(grid); });
            }
            schedule.run(world_);
            REQUIRE(members_.size() == count_members());
        }
    }

private:
    using Entry = std::pair<Cell, std::uint16_t>;

    Kind any_kind() { return {static_cast<std::uint16_t>(256 * random_.below(3))}; }
    [[nodiscard]] std::size_t count_members() const {
        std::size_t count = 0;
        world_.each([&](With<Kind>, Without<Ghost, Hidden>) { ++count; });
        return count;
    }
    [[nodiscard]] std::size_t count_in(const Cell& cell) const {
        return std::ranges::count(members_, cell, [](const auto& member) { return member.second.first; });
    }

    void act(Entity self, Place<Dim>& place, Kind& kind, const Grid& grid, Commands& commands) {
        const auto kill = [&](Entity entity) {
            commands.despawn(entity);
            members_.erase(entity);
        };
        const auto is_free = [&](const Cell& cell) { return !IsSingle || count_in(cell) == 0; };
        const Place<Dim> old = place;
        const auto target = grid.template random_cell<Place<Dim>>(random_);
        if (const auto prey = grid.random_occupant(target, random_); prey && random_.chance(0.2)) {
            kill(prey->entity);
        }
        if (members_.contains(self)) {
            place = is_free(target.at) && random_.chance(0.7) ? target : place;
            kind = any_kind();
            members_[self] = {place.at, kind.number};
        }
        for (const Place<Dim>& nest : {old, target}) {
            if (is_free(nest.at) && random_.chance(0.2)) {
                const Kind born = any_kind();
                const Entity child = commands.spawn(born, nest);
                members_[child] = {nest.at, born.number};
                random_.chance(0.1) ? kill(child) : static_cast<void>(commands.spawn(nest, born, Hidden{}));
            }
        }
    }

    void check(const Grid& grid) {
        const GridNeighborhood around{random_.chance(0.1) ? 40 : random_.below(4), random_.chance(0.5),
                                      random_.chance(0.5)};
        const auto centre = grid.template random_cell<Place<Dim>>(random_);
        const Kind kind = any_kind();
        std::map<Entity, Entry> expected = members_;
        std::erase_if(expected,
                      [&](const auto& member) { return !plain_.is_around(centre.at, member.second.first, around); });
        std::map<Entity, Entry> found;
        std::size_t visits = 0;
        grid.each_neighbor(centre, around, [&](const Occupant& other) {
            found[other.entity] = {other.cell().at, other.template get<Kind>().number};
            ++visits;
        });
        REQUIRE((found == expected && visits == found.size()));
        REQUIRE(grid.count_around(centre, around, kind) ==
                std::ranges::count(expected, kind.number, [](const auto& member) { return member.second.second; }));

        std::set<Cell> taken;
        for (const auto& [entity, entry] : members_) {
            taken.insert(entry.first);
        }
        REQUIRE((grid.size() == members_.size() && grid.empty_count() == plain_.cells.size() - taken.size()));
        REQUIRE((grid.count(centre) == count_in(centre.at) && grid.is_empty(centre) == !taken.contains(centre.at)));
        REQUIRE((grid.empty_count() == 0 || !taken.contains(grid.random_empty(random_).at)));
        const auto is_vacant = [&](const Cell& cell) {
            return plain_.is_around(centre.at, cell, around) && !taken.contains(cell);
        };
        const std::optional<Place<Dim>> vacancy = grid.random_empty_around(centre, around, random_);
        REQUIRE((vacancy ? is_vacant(vacancy->at) : std::ranges::none_of(plain_.cells, is_vacant)));
    }

    Random random_;
    PlainGrid<Dim> plain_;
    World world_;
    std::map<Entity, Entry> members_;
};

/// Each of the `expected` values is drawn about as often, and no other.
template <class T>
void check_uniform(const std::set<T>& expected, const std::invocable auto& draw) {
    constexpr int each = 200;
    std::map<T, int> counts;
    for (std::size_t i = 0; i < each * expected.size(); ++i) {
        ++counts[draw()];
    }
    REQUIRE(counts.size() == expected.size());
    for (const auto& [value, count] : counts) {
        REQUIRE((expected.contains(value) && std::abs(count - each) < 75));
    }
}

} // namespace

TEST_CASE("a grid agrees with a plain list after every turn") {
    const int seed = GENERATE(range(0, 12));
    Colony<2, true>(seed, {22, 14}).run();
    Colony<2, false>(seed, {22, 14}).run();
    Colony<3, true>(seed, {7, 5, 6}).run();
    Colony<3, false>(seed, {7, 5, 6}).run();
}

TEST_CASE("neighbourhoods hold each cell once, and draws from them are uniform") {
    Random random(GENERATE(range(0, 40)), "neighbourhoods");
    const PlainGrid<3> plain(random, {7, 5, 4});
    const OccupancyGrid<Place<3>> grid(plain.options);
    const GridNeighborhood around{random.below(3), random.chance(0.5), random.chance(0.5)};
    using Cell = std::array<int, 3>;
    const Cell centre = random.chance(0.5) ? grid.random_cell(random)
                                           : Cell{plain.count(0) / 2, plain.count(1) / 2, plain.count(2) / 2};
    std::set<Cell> expected(plain.cells.begin(), plain.cells.end());
    std::erase_if(expected, [&](const Cell& cell) { return !plain.is_around(centre, cell, around); });
    std::multiset<Cell> visited;
    grid.each_cell_around(centre, around, [&](const Cell& cell) { visited.insert(cell); });
    CHECK(std::ranges::equal(visited, expected));
    if (expected.empty()) {
        CHECK_REFUSED(grid.random_cell_around(centre, around, random), "no cell in that neighbourhood");
    } else {
        check_uniform(expected, [&] { return grid.random_cell_around(centre, around, random); });
    }
    std::vector<Cell> all = grid.random_cells(grid.cell_count(), random);
    CHECK(std::ranges::is_permutation(all, plain.cells));
    check_uniform(std::set(all.begin(), all.end()), [&] { return grid.random_cells(1, random).at(0); });
    CHECK_REFUSED(grid.random_cells(all.size() + 1, random), "different ones");
    const std::optional<Cell> far = grid.shifted(centre, {-3 * plain.count(0), 0, 0});
    CHECK(far == (plain.wraps(0) ? std::optional(centre) : std::nullopt));
}

TEST_CASE("empty cells and occupants are drawn uniformly, however full the grid is") {
    const int one_empty_in = GENERATE(2, 50);
    World world;
    world.insert_resource(Crowd({.cells = {20, 15}}));
    std::set<std::array<int, 2>> empty;
    std::set<Entity> sharing;
    for (int cell = 0; cell < 300; ++cell) {
        cell % one_empty_in == 1 ? static_cast<void>(empty.insert({cell % 20, cell / 20}))
                                 : static_cast<void>(world.spawn(Place<2>{{cell % 20, cell / 20}}));
    }
    for (int i = 0; i < 5; ++i) {
        sharing.insert(world.spawn(Place<2>{{1, 0}}));
    }
    empty.erase({1, 0});
    Random random(1, "draws");
    world.each([&](const Crowd& crowd) {
        check_uniform(empty, [&] { return crowd.random_empty(random).at; });
        check_uniform(empty, [&] {
            return crowd.random_empty_around({{1, 0}}, GridNeighborhood::moore(20), random).value_or(Place<2>{}).at;
        });
        check_uniform(sharing, [&] {
            const auto occupant = crowd.random_occupant({{1, 0}}, random);
            return occupant ? occupant->entity : Entity{};
        });
    });
}

TEMPLATE_TEST_CASE("a run on a crowded grid has one end on any threads, and across copies and snapshots", "", Seats,
                   Crowd) {
    constexpr int side = 190;
    World start(1);
    start.insert_resource(TestType({.cells = {side, side}, .edges = {GridEdge::periodic}}));
    start.spawn_many(side * side * 95 / 100, [](std::size_t i) {
        return std::tuple{Place<2>{{static_cast<int>(i % side) - side, static_cast<int>(i / side)}}, Kind{}};
    });
    const auto hash_after = [&](std::size_t threads, const std::function<void(World&)>& between_steps) {
        World world = start;
        Schedule schedule({.threads = threads});
        schedule.add("look", [](const Place<2>& place, Kind& kind, const TestType& grid) {
            grid.each_neighbor(place, GridNeighborhood::von_neumann(), [&](Entity other) {
                kind.number = static_cast<std::uint16_t>((3 * kind.number) + other.index);
            });
        });
        schedule.add("jump", [](InRandomOrder, Place<2>& place, const TestType& grid, Random random) {
            place = std::same_as<TestType, Seats> || random.chance(0.99) ? grid.random_empty(random)
                                                                         : grid.template random_cell<Place<2>>(random);
        });
        for (int step = 0; step < 3; ++step) {
            schedule.run(world);
            between_steps(world);
        }
        return world.hash();
    };
    const std::uint64_t expected = hash_after(1, [](World&) {});
    CHECK(hash_after(7, [](World&) {}) == expected);
    CHECK(hash_after(2, [](World& world) { world = World(world); }) == expected);
    CHECK(hash_after(2, reload) == expected);
}

TEST_CASE("a grid refuses a member off it, a second one in a cell and a draw when it is full") {
    World world;
    world.insert_resource(Seats({.cells = {2, 1}}));
    const Entity first = world.spawn(Place<2>{{0, 0}});
    const Entity second = world.spawn(Place<2>{{0, 0}});
    const auto look = [&] { world.each([](const Seats& seats) { CHECK(seats.size() == 2); }); };
    CHECK_REFUSED(look(), to_string(first), to_string(second), "both in (0, 0)");
    world.insert(second, Place<2>{{2, 0}});
    CHECK_REFUSED(look(), "no cell (2, 0)", to_string(second));
    world.insert(second, Place<2>{{1, 0}});
    look();

    const std::uint64_t before = world.hash();
    const auto step = [&](const auto& body) {
        Schedule schedule;
        schedule.add("turns", body);
        schedule.run(world);
    };
    CHECK_REFUSED(step([](InRandomOrder, Place<2>& place, const Seats&) { place.at[0] = 1 - place.at[0]; }),
                  "one member to a cell");
    CHECK_REFUSED(step([](InRandomOrder, Place<2>& place, const Seats&) { place.at[1] = -1; }), "y runs from 0 to 0");
    CHECK_REFUSED(
        step([](InRandomOrder, const Place<2>& place, const Seats&, Commands& commands) { commands.spawn(place); }),
        "a newborn");
    CHECK_REFUSED(step([](Place<2>& place, const Seats& seats, Random random) { place = seats.random_empty(random); }),
                  "is full");
    CHECK(world.hash() == before);
    look();

    CHECK_REFUSED(world.resource<Seats>().size(), "OccupancyGrid");
    CHECK_REFUSED(OccupancyGrid<Narrow>({.cells = {129, 4}}), "Narrow", "127");
    CHECK_REFUSED(Seats({.cells = {1 << 16, 1 << 16}}), "2^30");
}

TEST_CASE("turns refuse an index that would miss what earlier turns did") {
    using Near = SpatialIndex<Spot>;
    Schedule schedule;
    CHECK_REFUSED(schedule.add("push", [](InRandomOrder, Lookup<Place<2>>, const Seats&) {}), "another entity's",
                  "Place");
    CHECK_REFUSED(schedule.add("move", [](InRandomOrder, Spot&, const Near&) {}), "earlier turns", "Spot");
    CHECK_REFUSED(schedule.add("eat", [](InRandomOrder, const Near&, Commands&) {}), "earlier turns", "Commands");
    CHECK_NOTHROW(schedule.add("look", [](InRandomOrder, Kind&, const Near&) {}));
}

} // namespace occupancy
