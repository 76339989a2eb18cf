// Types that a snapshot can't hold, and types that have changed since it was saved.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>

#include <deque>
#include <list>
#include <set>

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
struct Plain {
    int a;
};
struct Swapped {
    int number = 1;
    std::string text;
    friend void shoal_serialize(Archive& archive, Swapped& value) { archive(value.number, value.text); }
};
struct Rare {};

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
SHOAL_FIELDS(Flag, level);
struct Plain {
    int a, b;
};
struct Swapped {
    int number = 1;
    std::string text;
    friend void shoal_serialize(Archive& archive, Swapped& value) { archive(value.text, value.number); }
};
struct Rare {};
SHOAL_SPARSE(Rare);

} // namespace release_now

namespace {

World upgraded(const World& old, std::vector<std::string>* warnings = nullptr) {
    std::string bytes = snapshot_bytes(old);
    for (std::size_t at = 0; (at = bytes.find("release_old")) != std::string::npos;) {
        bytes.replace(at + 8, 3, "now");
    }
    const Scratch scratch;
    write_file(scratch / "old", resealed(bytes));
    World world;
    world.set_warning_handler([warnings](std::string_view text) {
        warnings != nullptr ? static_cast<void>(warnings->emplace_back(text)) : void();
    });
    using namespace release_now;
    load_snapshot<Cell, Log, Flag, Plain, Swapped, Rare>(world, scratch / "old");
    return world;
}

template <class... Components>
World world_with(Components... values) {
    World world;
    world.spawn(std::move(values)...);
    return world;
}

struct Everything {
    std::vector<bool> flags;
    std::list<std::string> words;
    std::set<int> numbers;
    std::map<std::string, std::vector<Position>> paths;
    std::array<Name, 2> names;
    std::optional<Total> present;
    std::optional<double> absent = 1;
    std::pair<char, Entity> pair;
    std::unique_ptr<int> owned;

    friend void shoal_serialize(Archive& archive, Everything& all) {
        archive(all.flags, all.words, all.numbers, all.paths, all.names, all.present, all.absent, all.pair);
        if (archive.is_loading()) {
            all.owned = std::make_unique<int>();
        }
        archive(*all.owned);
    }
};

struct Opaque {
    std::string text;
};
struct Viewing {
    std::string_view text;
    friend void shoal_serialize(Archive& archive, Viewing& value) { archive(value.text); }
};
struct Unmakeable {
    explicit Unmakeable(std::string given) : text(std::move(given)) {}
    std::string text;
    friend void shoal_serialize(Archive& archive, Unmakeable& value) { archive(value.text); }
};
struct Constant {
    int number;
    friend void shoal_serialize(Archive& archive, Constant& value) { archive(std::as_const(value.number)); }
};
struct Chain {
    std::vector<Chain> next;
    friend void shoal_serialize(Archive& archive, Chain& chain) { archive(chain.next); }
};

} // namespace

TEST_CASE("a serialiser's parts of every kind come back") {
    World world;
    const Entity entity = world.spawn(Everything{{true, false, true},
                                                 {"a", ""},
                                                 {3, 1},
                                                 {{"home", {{1, 2, 3}}}},
                                                 {{{"x"}, {"y"}}},
                                                 Total{8},
                                                 std::nullopt,
                                                 {'\xE9', Entity{4, 5}},
                                                 std::make_unique<int>(6)},
                                      std::string("a component of its own"));
    const std::uint64_t hash = world.hash();
    reload(world);
    const auto& all = world.get<Everything>(entity);
    CHECK(all.flags == std::vector{true, false, true});
    CHECK(all.words == std::list<std::string>{"a", ""});
    CHECK(all.numbers == std::set{1, 3});
    CHECK(all.paths.at("home").at(0) == Position{1, 2, 3});
    CHECK(all.names[1].text == "y");
    CHECK((all.present == Total{8} && !all.absent && all.pair == std::pair('\xE9', Entity{4, 5}) && *all.owned == 6));
    CHECK(world.get<std::string>(entity) == "a component of its own");
    CHECK(world.hash() == hash);
}

TEST_CASE("fields are matched by name wherever they lie, and new ones get their defaults") {
    namespace old = release_old;
    namespace now = release_now;
    World before;
    std::vector<Entity> cells(300);
    before.spawn_many(
        cells.size(), [](std::size_t i) { return std::tuple{old::Cell{static_cast<float>(i), 7, true}}; }, cells);
    before.insert(cells[1], old::Log{"log", {{0.5F, 2, false}}}, old::Flag{});
    before.relate(cells[1], cells[2], old::Cell{1.5F, 3, false});

    std::vector<std::string> warnings;
    const World world = upgraded(before, &warnings);
    const auto is = [](const now::Cell& cell, int count, double x) {
        return cell.count == count && cell.gained == 9 && cell.x == x;
    };
    for (std::size_t i = 0; i < cells.size(); ++i) {
        REQUIRE(is(world.get<now::Cell>(cells[i]), 7, static_cast<double>(i)));
    }
    CHECK(is(world.payload<now::Cell>(cells[1], cells[2]), 3, 1.5));
    CHECK(is(world.get<now::Log>(cells[1]).cells.at(0), 2, 0.5));
    CHECK(world.get<now::Log>(cells[1]).pages == 4);
    CHECK(world.get<now::Flag>(cells[1]).level == 3);
    REQUIRE(warnings.size() == 2);
    CHECK(warnings[0].find("\"spare\" in release_now::Cell") != std::string::npos);
}

TEST_CASE("a change that could misread a value is refused by name") {
    using namespace release_old;
    CHECK_REFUSED(upgraded(world_with(Cell{0, 256, false})), "Cell::count", "i32", "u8");
    CHECK_REFUSED(upgraded(world_with(Plain{})), "Plain had 4 bytes and now has 8");
    CHECK_REFUSED(upgraded(world_with(Swapped{})), "Swapped", "add new ones last");
    CHECK_REFUSED(upgraded(world_with(Rare{})), "Rare was not SHOAL_SPARSE");
    CHECK_REFUSED(upgraded(world_with(Number{}, Marked{})), "add test::Marked, test::Number to");
}

TEST_CASE("what could not be loaded is not saved, and the old file stays") {
    const Scratch scratch;
    const std::string path = scratch / "world";
    write_file(path, "old");
    CHECK_REFUSED(save_snapshot(world_with(Opaque{}), path), "can't save", "Opaque", "shoal_serialize");
    CHECK_REFUSED(save_snapshot(world_with(Viewing{"text"}), path), "Viewing", "owns no elements");
    CHECK_REFUSED(save_snapshot(world_with(Unmakeable("text")), path), "Unmakeable", "default constructor");
    CHECK_REFUSED(save_snapshot(world_with(Constant{}), path), "Constant", "const");
    Chain chain;
    Chain* end = &chain;
    for (int depth = 0; depth < 300; ++depth) {
        end = &end->next.emplace_back();
    }
    CHECK_REFUSED(save_snapshot(world_with(chain), path), "Chain", "256 deep");
    CHECK(read_file(path) == "old");

    World emptied = world_with(Opaque{});
    emptied.clear();
    CHECK_NOTHROW(reload(emptied));
}
