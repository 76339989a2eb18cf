// Types that have changed since a snapshot was saved.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>

#include <glm/mat2x2.hpp>

#include <map>
#include <variant>

using namespace shoal;
using namespace test;

// Each type of `old` becomes its namesake in `now` when the names in the file are patched.
namespace release_old {

struct Cell {
    float x;
    std::int32_t count;
    bool spare;
};
SHOAL_FIELDS(Cell, x, count, spare);
struct Log {
    std::string title;
    std::vector<Cell> cells;
    friend void shoal_serialize(Archive& archive, Log& log) { archive(log.title, log.cells); }
};
struct Flag {};
struct Rare {};
struct Physics {
    float dt, gravity;
    int steps;
};
struct Crew {
    std::string name;
    int weight;
    std::map<std::string, std::variant<int, Name>> notes;
};
struct Ship {
    std::vector<Crew> crew;
    std::array<std::int16_t, 2> cargo;
    std::variant<int, float, std::string> course;
};
struct GainsFields {
    float a, b;
};
struct LosesFields {
    float a, b;
};
SHOAL_FIELDS(LosesFields, a, b);
struct Shifted {
    int first, last;
    friend void shoal_serialize(Archive& archive, Shifted& value) { archive(value.first, value.last); }
};
class Hidden {
    friend void shoal_serialize(Archive& archive, Hidden& value) { archive(value.first_, value.last_); }
    int first_ = 1, last_ = 2;
};
struct Versioned : Shifted {
    friend void shoal_serialize(Archive& archive, Versioned& value) { archive(value.first, value.last); }
};
struct FromTheFuture {
    int value;
    friend void shoal_serialize(Archive& archive, FromTheFuture& /*value*/) { archive.version(3); }
};
struct Derived : Total {
    std::int64_t more;
};
struct Reshaped {
    std::array<int, 2> pair;
    std::vector<int> maybe;
    int number;
};
/// A class, whose members can't be found without SHOAL_FIELDS.
struct Vector {
    Vector(int first = 0, int second = 0) : x(first), y(second) {}
    int x, y;
};
struct GainsNesting {
    Vector place;
    std::array<Physics, 2> modes;
    glm::mat2 turn;
};
struct LosesNesting {
    std::array<LosesFields, 2> ends;
    glm::mat2 turn;
};
SHOAL_FIELDS(LosesNesting, ends, turn);
struct Regrouped {
    float x, y;
    std::array<LosesFields, 2> ends;
    std::array<float, 2> ammo, spare;
};
SHOAL_FIELDS(Regrouped, x, y, ends, ammo, spare);

} // namespace release_old

namespace release_now {

struct Cell {
    std::uint8_t count = 0;
    float gained = 9;
    double x = 0;
};
SHOAL_FIELDS(Cell, count, gained, x);
struct Log {
    std::string title;
    std::vector<Cell> cells;
    int pages = 4;
    friend void shoal_serialize(Archive& archive, Log& log) { archive(log.title, log.cells, log.pages); }
};
struct Flag {
    int level = 3;
};
struct Rare {};
SHOAL_SPARSE(Rare);
struct Physics {
    float gravity, dt, steps;
};
struct Crew {
    char rank = 'a';
    double mass;
    std::string name;
};
struct Ship {
    std::variant<std::string, bool, int> course;
    std::string port = "home";
    std::vector<std::int64_t> cargo;
    std::vector<Crew> crew;
};
struct GainsFields {
    double b;
    float a;
};
SHOAL_FIELDS(GainsFields, b, a);
struct LosesFields {
    std::string label = "none";
    float b, a;
};
struct Shifted {
    int first, middle, last;
    friend void shoal_serialize(Archive& archive, Shifted& value) { archive(value.first, value.middle, value.last); }
};
class Hidden {
    friend void shoal_serialize(Archive& archive, Hidden& value) { archive(value.first_, value.middle_, value.last_); }
    int first_ = 0, middle_ = 0, last_ = 0;
};
struct Versioned {
    int first = 0, middle = -1, last = 0;
    friend void shoal_serialize(Archive& archive, Versioned& value) {
        const std::uint32_t version = archive.version(1);
        archive(value.first);
        if (version >= 1) {
            archive(value.middle);
        }
        archive(value.last);
    }
};
struct FromTheFuture {
    int value;
    friend void shoal_serialize(Archive& archive, FromTheFuture& /*value*/) { archive.version(2); }
};
struct Derived : Total {
    double more;
};
struct Reshaped {
    std::array<int, 2> pair;
    std::optional<int> maybe;
    int number;
};
struct Vector {
    Vector(int first = 0, int second = 0) : x(first), y(second) {}
    int x, y;
};
SHOAL_FIELDS(Vector, x, y);
struct Mode {
    double steps;
    float dt, gravity;
};
SHOAL_FIELDS(Mode, steps, dt, gravity);
struct GainsNesting {
    glm::mat2 turn;
    std::array<Mode, 2> modes;
    Vector place;
};
SHOAL_FIELDS(GainsNesting, turn, modes, place);
struct LosesNesting {
    glm::mat2 turn;
    std::array<LosesFields, 2> ends;
};
struct Regrouped {
    Vector place;
    std::array<GainsFields, 2> tips;
    std::array<float, 3> ammo{-1, -1, -1};
};
SHOAL_FIELDS(Regrouped, place, tips, ammo);

} // namespace release_now

namespace {

namespace old = release_old;
namespace now = release_now;

World upgraded(const World& before, const SnapshotMigration& migration = {}) {
    std::string bytes = snapshot_bytes(before);
    for (std::size_t at = 0; (at = bytes.find("release_old")) != std::string::npos;) {
        bytes.replace(at + 8, 3, "now");
    }
    const Scratch scratch;
    write_file(scratch / "old", resealed(bytes));
    World world;
    using namespace release_now;
    load_snapshot<Cell, Log, Flag, Rare, Physics, Ship, GainsFields, LosesFields, Shifted, Hidden, Versioned,
                  FromTheFuture, Derived, Reshaped, GainsNesting, LosesNesting, Regrouped>(world, scratch / "old",
                                                                                           migration);
    return world;
}

constexpr Entity first_born{0, 1};

} // namespace

TEST_CASE("fields are matched by name wherever they lie, and new ones get their defaults") {
    World before;
    std::vector<Entity> cells(300);
    before.spawn_many(
        cells.size(), [](std::size_t i) { return std::tuple{old::Cell{static_cast<float>(i), 7, true}}; }, cells);
    before.insert(cells[1], old::Log{"log", {{0.5F, 2, false}}}, old::Flag{});
    before.relate(cells[1], cells[2], old::Cell{1.5F, 3, false});

    const World world = upgraded(before, {.removed = {"release_now::Cell::spare"}});
    const auto is = [](const now::Cell& cell, int count, double x) {
        return std::cmp_equal(cell.count, count) && cell.gained == 9 && cell.x == x;
    };
    for (std::size_t i = 0; i < cells.size(); ++i) {
        REQUIRE(is(world.get<now::Cell>(cells[i]), 7, static_cast<double>(i)));
    }
    CHECK(is(world.payload<now::Cell>(cells[1], cells[2]), 3, 1.5));
    CHECK(is(world.get<now::Log>(cells[1]).cells.at(0), 2, 0.5));
    CHECK(world.get<now::Log>(cells[1]).pages == 4);
    CHECK(world.get<now::Flag>(cells[1]).level == 3);
}

TEST_CASE("a plain struct's members may swap places and change their types") {
    World before;
    before.insert_resource(old::Physics{0.01F, 9.8F, 1000});
    const now::Physics physics = upgraded(before).resource<now::Physics>();
    CHECK(physics.dt == 0.01F);
    CHECK(physics.gravity == 9.8F);
    CHECK(physics.steps == 1000);
}

TEST_CASE("a struct may gain or lose SHOAL_FIELDS") {
    World before;
    std::vector<Entity> all(600);
    const auto make = [](std::size_t i) {
        const auto number = static_cast<float>(i);
        return std::tuple{old::GainsFields{number, -number}, old::LosesFields{2 * number, 3 * number}};
    };
    before.spawn_many(all.size(), make, all);
    const World world = upgraded(before);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto [gains, loses] = make(i);
        const now::GainsFields split = world.get<now::GainsFields>(all[i]);
        const auto& whole = world.get<now::LosesFields>(all[i]);
        REQUIRE((split.a == gains.a && split.b == gains.b));
        REQUIRE((whole.a == loses.a && whole.b == loses.b && whole.label == "none"));
    }
}

TEST_CASE("a struct with nested members may gain or lose SHOAL_FIELDS") {
    const glm::mat2 turn(1, 2, 3, 4);
    const World world = upgraded(world_with(old::GainsNesting{{5, 6}, {{{7, 8, 9}, {10, 11, 12}}}, turn},
                                            old::LosesNesting{{{{13, 14}, {15, 16}}}, turn}));
    const now::GainsNesting split = world.get<now::GainsNesting>(first_born);
    CHECK((split.turn == turn && split.place.x == 5 && split.place.y == 6));
    CHECK((split.modes[0].dt == 7 && split.modes[1].gravity == 11 && split.modes[1].steps == 12));
    const auto& whole = world.get<now::LosesNesting>(first_born);
    CHECK((whole.turn == turn && whole.ends[0].b == 14 && whole.ends[1].a == 15 && whole.ends[1].label == "none"));
}

TEST_CASE("what a migration says of a member holds for the fields inside it") {
    const World before = world_with(old::Regrouped{1, 2, {{{3, 4}, {5, 6}}}, {7, 8}, {9, 10}});
    const std::string type = "release_now::Regrouped::";
    SnapshotMigration migration{.renamed = {{type + "x", "place.x"}, {type + "y", "place.y"}}};
    CHECK_REFUSED(upgraded(before, migration), "Regrouped::ends[0].a");
    migration.renamed[type + "ends"] = "place";
    CHECK_REFUSED(upgraded(before, migration), "\"place[0].a\"", "no such member");
    migration.renamed[type + "ends"] = "tips";
    migration.removed = {type + "spare", type + "ends[1].a"};

    const now::Regrouped value = upgraded(before, migration).get<now::Regrouped>(first_born);
    CHECK((value.place.x == 1 && value.place.y == 2));
    CHECK((value.tips[0].a == 3 && value.tips[0].b == 4 && value.tips[1].a == 0 && value.tips[1].b == 6));
    CHECK(value.ammo == std::array<float, 3>{7, 8, -1});
}

TEST_CASE("a member that is renamed or removed is refused until the program says what became of it") {
    const World before = world_with(
        old::Ship{{{"Ada", 60, {{"a", 1}, {"b", Name{"c"}}}}, {"Bo", 70, {}}}, {-1, 2}, std::string("west")});
    const std::map<std::string, std::string> renamed{{"release_now::Crew::weight", "mass"}};
    CHECK_REFUSED(upgraded(before), "Ship::crew", "release_now::Crew::weight", ".renamed", ".removed");
    CHECK_REFUSED(upgraded(before, {.renamed = renamed}), "release_now::Crew::notes");
    CHECK_REFUSED(upgraded(before, {.renamed = {{"release_now::Crew::weight", "mas"}}}), "\"mas\"", "no such member");
    CHECK_REFUSED(upgraded(before, {.renamed = {{"release_now::Crew::weight", "name"}}}), "both", "Crew::name");
    CHECK_REFUSED(upgraded(world_with(old::Cell{})), "release_now::Cell::spare");

    const World world = upgraded(before, {.renamed = renamed, .removed = {"release_now::Crew::notes"}});
    const auto& ship = world.get<now::Ship>(first_born);
    REQUIRE(ship.crew.size() == 2);
    CHECK((ship.crew[0].name == "Ada" && ship.crew[0].mass == 60 && ship.crew[0].rank == 'a'));
    CHECK((ship.crew[1].name == "Bo" && ship.crew[1].mass == 70));
    CHECK(ship.cargo == std::vector<std::int64_t>{-1, 2});
    CHECK(std::get<std::string>(ship.course) == "west");
    CHECK(ship.port == "home");
}

TEST_CASE("a type may be renamed") {
    const Scratch scratch;
    save_snapshot(world_with(old::Physics{1, 2, 3}, old::LosesFields{4, 5}), scratch / "old");
    World world;
    CHECK_REFUSED((load_snapshot<now::Physics, Position>(world, scratch / "old")), "release_old::Physics", "migration");
    load_snapshot<now::Physics, Position>(world, scratch / "old",
                                          {.renamed = {{"release_old::Physics", "release_now::Physics"},
                                                       {"release_old::LosesFields", "test::Position"},
                                                       {"release_old::LosesFields::a", "z"},
                                                       {"release_old::LosesFields::b", "x"}}});
    CHECK(world.get<now::Physics>(first_born).gravity == 2);
    CHECK(world.get<Position>(first_born) == Position{5, 0, 4});
}

TEST_CASE("a serialiser that gains a part in its middle needs a new version, and can ask which it reads") {
    CHECK_REFUSED(upgraded(world_with(old::Shifted{1, 2})), "Shifted reads middle where it saved last", "version(1)");
    CHECK_REFUSED(upgraded(world_with(old::Hidden{})), "Hidden reads more parts", "version(1)");
    CHECK_REFUSED(upgraded(world_with(old::FromTheFuture{})), "saved by version 3", "has version 2");

    World world = upgraded(world_with(old::Versioned{{1, 2}}));
    const auto parts = [&] {
        const auto& value = world.get<now::Versioned>(first_born);
        return std::array{value.first, value.middle, value.last};
    };
    CHECK(parts() == std::array{1, -1, 2});
    world.insert(first_born, now::Versioned{4, 5, 6});
    reload(world);
    CHECK(parts() == std::array{4, 5, 6});
}

TEST_CASE("a change that could misread a value is refused by name") {
    const SnapshotMigration migration{.renamed = {{"release_now::Crew::weight", "mass"}},
                                      .removed = {"release_now::Cell::spare", "release_now::Crew::notes"}};
    CHECK_REFUSED(upgraded(world_with(old::Cell{0, 256, false}), migration), "Cell::count", "i32", "u8");
    CHECK_REFUSED(upgraded(world_with(old::Physics{0, 0, 16'777'217})), "Physics::steps", "i32", "f32");
    CHECK_REFUSED(upgraded(world_with(old::Ship{{}, {}, 1.5F}), migration), "Ship::course", "holding float");
    CHECK_REFUSED(upgraded(world_with(old::Derived{})), "Derived has other members");
    CHECK_REFUSED(upgraded(world_with(old::Reshaped{{}, {1, 2}, 0})), "Reshaped::maybe", "saved with 2");
    CHECK(upgraded(world_with(old::Reshaped{{}, {7}, 0})).get<now::Reshaped>(first_born).maybe == 7);
    CHECK_REFUSED(upgraded(world_with(old::Rare{})), "Rare was not SHOAL_SPARSE");
    CHECK_REFUSED(upgraded(world_with(Number{}, Marked{})), "add test::Marked, test::Number to");
}
