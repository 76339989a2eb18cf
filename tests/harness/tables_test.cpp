#include "harness/village.hpp"
#include "support/files.hpp"

#include <bit>
#include <random>

namespace village {

struct PenFriend {
    shoal::GlobalId near;
};
SHOAL_FIELDS(PenFriend, near);
struct Idol {
    shoal::GlobalId far;
};

namespace {

using namespace shoal;
using test::read_file;
using test::Scratch;
using test::write_file;

std::vector<ComponentType> table_types() {
    return harness::types<Position, Velocity, Name, Purse, Friend, Fever, Elder>();
}

template <std::floating_point Real>
Real any_finite(std::mt19937_64& random) {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    const auto value = std::bit_cast<Real>(static_cast<Bits>(random()));
    return std::isfinite(value) ? value : -Real{0};
}

std::string awkward_text(std::mt19937_64& random) {
    constexpr std::array pieces{"=",  "+",  "-",    "@", "'",   "\"",  ",", ";",    " ",
                                "\t", "\n", "\r\n", "#", "007", "1e5", "é", "TRUE", "x"};
    std::string text;
    for (auto count = random() % 4; count > 0; --count) {
        text += pieces[random() % pieces.size()];
    }
    return text;
}

std::vector<Entity> spawn_at_random(World& world, std::mt19937_64& random, std::size_t count) {
    std::vector<Entity> entities(count);
    std::ranges::generate(entities, [&world] { return world.spawn(); });
    for (const Entity entity : entities) {
        const auto perhaps = [&](auto value) {
            if (random() % 2 == 0) {
                world.insert(entity, std::move(value));
            }
        };
        perhaps(Position{any_finite<float>(random), any_finite<float>(random)});
        perhaps(Velocity{any_finite<double>(random), any_finite<double>(random)});
        perhaps(Name{awkward_text(random), static_cast<std::int16_t>(random())});
        perhaps(
            Purse{{static_cast<std::uint8_t>(random()), 3}, static_cast<std::int64_t>(random()), random() % 2 == 0});
        perhaps(Friend{random() % 5 == 0 ? Entity{} : entities[random() % count]});
        perhaps(Fever{any_finite<float>(random)});
        perhaps(Elder{});
    }
    return entities;
}

/// All that an entity holds, with floats as their bits and a friend as a row's number.
std::string contents(const World& world, const std::vector<Entity>& rows, Entity entity) {
    std::ostringstream out;
    out << std::hexfloat << world.has<Elder>(entity);
    const auto add = [&]<class T>(std::type_identity<T>, const auto& spell) {
        out << '|';
        if (world.has<T>(entity)) {
            spell(world.get<T>(entity));
        }
    };
    add(std::type_identity<Position>(), [&](Position p) { out << p.x << p.y; });
    add(std::type_identity<Velocity>(), [&](Velocity v) { out << v.x << v.y; });
    add(std::type_identity<Name>(), [&](const Name& name) { out << name.text << '/' << name.age; });
    add(std::type_identity<Purse>(),
        [&](Purse p) { out << +p.coins[0] << '/' << +p.coins[1] << '/' << p.debt << p.is_open; });
    add(std::type_identity<Friend>(), [&](Friend f) { out << std::ranges::find(rows, f.who) - rows.begin(); });
    add(std::type_identity<Fever>(), [&](Fever fever) { out << fever.degrees; });
    return out.str();
}

} // namespace

TEST_CASE("a table reads back to the very values that were exported") {
    const Scratch scratch;
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
        CAPTURE(seed);
        std::mt19937_64 random(seed);
        World world;
        const std::vector<Entity> written = spawn_at_random(world, random, seed == 1 ? 9000 : seed);
        CHECK(harness::export_world(world, scratch / "table.csv").empty());
        World again;
        again.despawn(again.spawn()); // So that its handles differ.
        const std::vector<Entity> read = harness::read_table(again, scratch / "table.csv", table_types());
        again.validate();
        REQUIRE(read.size() == written.size());
        for (std::size_t row = 0; row < read.size(); row += 1 + (read.size() / 500)) {
            REQUIRE(contents(again, read, read[row]) == contents(world, written, written[row]));
        }
    }
}

TEST_CASE("a table gives the same entities however it was saved") {
    const std::string text =
        GENERATE("Position.x,Position.y,text,age,Elder\n1.5,-2,\"Ann, the elder\",70,1\n0.25,1000,Bo,3,0\n",
                 "\xEF\xBB\xBFposition.X;position.Y;text;age;Elder\r\n1,5;-2;Ann, the "
                 "elder;70;TRUE\r\n0,25;1000;Bo;3;FALSE\r\n;;;;\r\n",
                 "Our village\n\n\"\"\t\"age\"\t\"text\"\tElder\tPosition.y\tPosition.x\n1\t70.0\tAnn, the "
                 "elder\t1\t-2\t1.5\n2\t3\tBo\t\t1e+03\t.25");
    const Scratch scratch;
    write_file(scratch / "in.csv", text);
    World world;
    const std::vector<Entity> rows = harness::read_table(world, scratch / "in.csv", table_types());
    REQUIRE(rows.size() == 2);
    CHECK(contents(world, rows, rows[0]) == "1|0x1.8p+0-0x1p+1||Ann, the elder/70|||");
    CHECK(contents(world, rows, rows[1]) == "0|0x1p-20x1.f4p+9||Bo/3|||");
}

TEST_CASE("ids and missing values are read as pandas and R write them") {
    const std::string text = GENERATE("ENTITY;degrees;who\n1;1,5;\n2;;1,0\n",
                                      "entity,degrees,who,text,age\n1,1.5,NA,NA,NA\n2,NA,1,\"\",NA\n");
    const Scratch scratch;
    write_file(scratch / "in.csv", text);
    World world;
    const std::vector<Entity> rows = harness::read_table(world, scratch / "in.csv", table_types());
    REQUIRE(rows.size() == 2);
    CHECK(contents(world, rows, rows[0]) == "0||||||0x1.8p+0");
    CHECK(contents(world, rows, rows[1]) == "0|||||0|");
}

TEST_CASE("a faulty table is refused by line and column, and changes nothing") {
    const auto [text, place, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"degrees,Position.x,Position.y\n1,2,3\n1,2,abc\n", "line 3, column 3 (Position.y)",
         "\"abc\" is not a finite number"},
        {"degrees\n\"1,234.5\"\n", "line 2, column 1", "\"1,234.5\" is not a finite number"},
        {"degrees\n1e39\n", "line 2, column 1", "fits a float"},
        {"text,age\nAnn,40000\n", "line 2, column 2 (age)", "from -32768 to 32767"},
        {"text,age\nAnn,2.5\n", "line 2, column 2 (age)", "not a whole number"},
        {"degrees,Postion.x\n1,2\n", "line 1, column 2", "Position.x"},
        {"degrees,x,y\n1,2,3\n", "line 1, column 2", "Position.x or Velocity.x"},
        {"degrees,Position.x\n1,2\n", "line 1, column 2", "there is no column Position.y"},
        {"Position.x,Position.y\n1,2\n3,\n", "line 3, column 2", "it is empty"},
        {"degrees,Fever.degrees\n1,2\n", "line 1, column 2", "two columns are Fever.degrees"},
        {"degrees,Elder\n1,1\n1\n", "line 3", "this row has 1"},
        {"degrees,Elder\n1,2\n", "line 2, column 2", "not 1, 0, true or false"},
        {"entity,who\n1,1\n2,3\n", "line 3, column 2", "in no row"},
        {"degrees,who\n1,1\n", "line 2, column 2", "there is no column \"entity\""},
        {"degrees,something\n1,1\n", "line 1, column 2", "choose from Elder, Fever"},
        {"entity,who\n1,1\n1,1\n", "line 3, column 1", "an earlier row"},
    }));
    const Scratch scratch;
    write_file(scratch / "in.csv", text);
    World world = test::world_with(Elder{});
    const std::string before = test::snapshot_bytes(world);
    CHECK_REFUSED(harness::read_table(world, scratch / "in.csv", table_types()), "in.csv", place, cause);
    CHECK(test::snapshot_bytes(world) == before);
}

TEST_CASE("text that a spreadsheet would take for a formula or a number is marked as text") {
    const Scratch scratch;
    World world;
    for (const char* text : {"=1+1", "@SUM(A1)", "+x", "-x", "007", "Jan 5", "($3)", "agent 7"}) {
        world.spawn(Name{text, 1});
    }
    harness::export_world(world, scratch / "out.csv");
    CHECK(read_file(scratch / "out.csv") ==
          "entity,Name.text,Name.age\n1,'=1+1,1\n2,'@SUM(A1),1\n3,'+x,1\n4,'-x,1\n5,'007,1\n6,'Jan 5,1\n"
          "7,'($3),1\n8,agent 7,1\n");
}

TEST_CASE("a GlobalId in a table goes on naming its row") {
    const Scratch scratch;
    World before;
    const Entity dead = before.spawn();
    const Entity first = before.spawn(PenFriend{before.global_id(dead)}, Idol{});
    const Entity second = before.spawn(PenFriend{before.global_id(first)}, Idol{before.upcoming_id(0)});
    REQUIRE(before.get<Idol>(second).far == before.global_id(second));
    before.despawn(dead);
    harness::export_world(before, scratch / "out.csv");

    World after;
    const std::vector<Entity> rows = harness::read_table(after, scratch / "out.csv", harness::types<PenFriend, Idol>());
    REQUIRE(rows.size() == 2);
    CHECK(after.get<PenFriend>(rows[0]).near == GlobalId::none);
    CHECK(after.get<Idol>(rows[0]).far == GlobalId::none);
    CHECK(after.get<PenFriend>(rows[1]).near == after.global_id(rows[0]));
    CHECK(after.get<Idol>(rows[1]).far == after.global_id(rows[1]));
}

TEST_CASE("a snapshot exports without its types as its world does with them") {
    const Scratch scratch;
    const std::string ending = GENERATE(".csv", ".xyz", ".vtkhdf");
    std::mt19937_64 random(5); // NOLINT(cert-msc51-cpp)
    World world;
    world.despawn(spawn_at_random(world, random, 700)[3]);
    Ground ground({.cells = {5, 3}, .spacing = 0.5});
    ground.set({4, 1}, {2.5F});
    world.insert_resource(std::move(ground));
    save_snapshot(world, scratch / "world.shoal");

    const std::vector<std::string> left_out = harness::export_world(world, scratch / ("live" + ending));
    CHECK(left_out.size() == (ending == ".vtkhdf" ? 0 : 1));
    CHECK(harness::export_snapshot(scratch / "world.shoal", scratch / ("saved" + ending)) == left_out);
    CHECK(read_file(scratch / ("live" + ending)).size() > 10'000);
    CHECK((read_file(scratch / ("saved" + ending)) == read_file(scratch / ("live" + ending))));
    if (ending == ".vtkhdf") {
        CHECK(read_file(scratch / "live.Mud.vtkhdf").size() > 60);
        CHECK((read_file(scratch / "saved.Mud.vtkhdf") == read_file(scratch / "live.Mud.vtkhdf")));
    }
}

TEST_CASE("shoal export gives the released snapshots the table that resuming them does") {
    const Scratch scratch;
    const std::string name = GENERATE("swarm", "particles", "flock", "station", "fleet");
    const std::string sample = SHOAL_TESTS_DIR "/snapshot/samples/v1-" + name + ".shoal";
    const nlohmann::json resumed =
        test::run_for_json({"run", name, "--resume", sample, "--steps", "0", "--export", scratch / "live.csv"});
    REQUIRE(test::run_command({"export", sample, scratch / "saved.csv"}).status == 0);
    const std::string table = read_file(scratch / "saved.csv");
    CHECK(std::ranges::count(table, '\n') == resumed["entities"].get<int>() + 1);
    CHECK(table == read_file(scratch / "live.csv"));
}

} // namespace village
