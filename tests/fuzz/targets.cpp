#include "fuzz/targets.hpp"

#include "formats/graphs/edge_list.hpp"
#include "formats/points/particle_file.hpp"
#include "formats/points/point_file.hpp"
#include "formats/text/text.hpp"
#include "snapshot/format_1_values.hpp"
#include "support/colony.hpp"
#include "support/files.hpp"

#include <shoal/harness/files.hpp>
#include <shoal/kernel/delta.hpp>
#include <shoal/query.hpp>

#include <set>
#include <unordered_map>
#include <variant>

namespace test::fuzz {
namespace {

using namespace shoal;

/// With the values of format 1, it has every kind of schema.
struct Almanac { // NOLINT(misc-no-recursion)
    std::variant<Marked, Name, std::tuple<bool, double>> sign;
    std::unordered_map<std::string, std::optional<Total>> tides;
    std::vector<Almanac> earlier;
};

void spawn_odd_values(World& world) {
    std::apply([&](const auto&... values) { world.spawn(values...); }, format_1::values());
    world.spawn(Almanac{Name{"ram"}, {{"neap", Total{1}}, {"none", {}}}, {{std::tuple(true, 1.5), {}, {}}}});
}

bool is_accepted(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const Error&) {
        return false;
    }
}

World small_colony(std::size_t ants, int steps) {
    World world = colony::populated(ants, 2);
    Schedule schedule = colony::schedule({.threads = 1});
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
    return world;
}

/// The checksum is put right, or nothing would get past it. What loads must then step, stay valid and save again.
bool feed_snapshot(std::string_view input) {
    static const Scratch scratch;
    static Schedule schedule = colony::schedule({.threads = 1});
    write_file(scratch / "input", resealed(std::string(input)));
    is_accepted([&] { harness::export_snapshot(scratch / "input", scratch / "output.xyz"); });
    World world;
    world.set_warning_handler([](std::string_view) {});
    spawn_odd_values(world); // So that it knows their types.
    schedule.attach(world);
    if (!is_accepted([&] { colony::load(world, scratch / "input"); })) {
        return false;
    }
    is_accepted([&] {
        schedule.run(world);
        schedule.run(world);
    });
    world.validate();
    is_accepted([&] { save_snapshot(world, scratch / "output"); });
    return true;
}

struct Census {
    std::string name;
    Entity head;
    std::array<std::int8_t, 2> children;
    float income;
    bool is_listed;
};

bool feed_table(std::string_view input) {
    static const Scratch scratch;
    write_file(scratch / "input", input);
    World world;
    const bool was_read =
        is_accepted([&] { harness::read_table(world, scratch / "input", {ComponentType::of<Census>()}); });
    world.validate();
    if (!was_read && world.count() != 0) {
        throw std::logic_error("a table that was refused has changed the world");
    }
    return was_read;
}

World census_source() {
    World world;
    const Entity head = world.spawn(Census{"head", {}, {1, 2}, 3, true});
    world.relate<ChildOf>(world.spawn(Census{"child", head, {}, 0, false}, Number{1}), head);
    world.despawn(world.spawn(Number{2}));
    return world;
}

/// The first delta of a stream, and a second that has every kind of change.
std::array<std::vector<std::byte>, 2> census_deltas() {
    World world = census_source();
    DeltaWriter writer = DeltaWriter::of<Census, Number, ChildOf>();
    const std::vector<std::byte> first = writer.next(world);
    const Entity root = world.spawn(Number{3});
    world.each([root](Entity entity, With<Census>, Commands& commands) {
        entity.index == 0 ? commands.despawn(entity) : commands.relate<ChildOf>(entity, root);
        commands.remove<Number>(entity);
        commands.relate(entity, root, Number{4});
        commands.insert_resource(Number{5});
        commands.spawn(Census{"new", root, {}, 1, true});
    });
    return {first, writer.next(world)};
}

bool feed_delta(std::string_view input) {
    static const std::vector<std::byte> first = census_deltas().front();
    World replica = make_replica(64);
    apply_delta<Census, Number, ChildOf>(replica, first);
    const std::vector<std::byte> before = snapshot_in_memory(replica);
    const std::string sealed = resealed(std::string(input));
    const bool was_applied =
        is_accepted([&] { apply_delta<Census, Number, ChildOf>(replica, std::as_bytes(std::span(sealed))); });
    replica.validate();
    if (!was_applied && snapshot_in_memory(replica) != before) {
        throw std::logic_error("a delta that was refused has changed the replica");
    }
    return was_applied;
}

bool feed_query(std::string_view input) {
    static const World world = small_colony(2, 0);
    return is_accepted([&] {
        const Query<> query = QueryTerms::parse(input, QueryNames(world).add_index<colony::Ants>("Near")).query();
        // All the tuples of many free sources are too many to list.
        if (query.sources().size() <= 5) {
            static_cast<void>(query.on(world).explain());
        }
    });
}

} // namespace

bool feed(std::string_view target, std::string_view input) {
    if (target == "xyz") {
        is_accepted([&] { static_cast<void>(harness::parse_particles(input, "input")); });
        return is_accepted([&] { static_cast<void>(harness::parse_points(input, "input.xyz", {})); });
    }
    if (target == "csv") {
        return is_accepted([&] { static_cast<void>(harness::parse_points(input, "input.csv", {})); });
    }
    if (target == "table" || target == "delta") {
        return target == "table" ? feed_table(input) : feed_delta(input);
    }
    if (target == "edges") {
        using harness::IdKind;
        is_accepted([&] { static_cast<void>(harness::parse_csv_ids(input, "input", 1, IdKind::numbers_or_names)); });
        is_accepted([&] { static_cast<void>(harness::parse_edge_list(input, "input", IdKind::names)); });
        return is_accepted(
            [&] { static_cast<void>(harness::parse_edge_list(input, "input", IdKind::numbers_or_names)); });
    }
    if (target == "file") {
        static const Scratch scratch;
        write_file(scratch / "input", std::string(input));
        return is_accepted([&] { static_cast<void>(harness::read_text_file(scratch / "input")); });
    }
    return target == "query" ? feed_query(input) : feed_snapshot(input);
}

std::vector<std::string> seeds(std::string_view target) {
    if (target == "xyz") {
        return {"2\ncell: 9 9 9 90 90 90\nAr 1 1 1\nAr 2 1.5D0 -1e-3\n",
                "1\r\nLattice=\"6 0 0 0 6 0 0 0 6\" pbc=\"T T F\" Properties=species:S:1:pos:R:3:velo:R:3\r\nAr 0 0 0 "
                "3 0 0\r\n1\r\n",
                "1\nLattice=[[6,0,0],[0,6,0],[0,0,6]] a=\"\\\"\" Properties=Z:I:1:pos:R:3:masses:R:1:momenta:R:3\n18 0 "
                "0 0 2 1 1 1\n"};
    }
    if (target == "csv") {
        return {"A title\n\nsource,target,x,y\n1,2,\"3\",4.5\n# note\n2,3,-1,1e3\nTotal,5,2,1\n",
                "\"\";\"id\";\"X\";\"Y\";\"z\"\r\n1;7;0,5;\"1\";2\r\n", "# x y\n1 2\n3\t4\n"};
    }
    if (target == "table") {
        return {
            "entity,name,head,children[0],children[1],income,is_listed\n7,\"a,\n\"\"b\",8,1,-2,1e3,true\n8,'=c,-1,0,0,."
            "5,0\n9,,,,,,\n",
            "A title\r\n;Census.name;head;children[0];children[1];income;is_listed\r\n1;a long name;-1;1;2;1,5;1\r\n"};
    }
    if (target == "edges") {
        return {"%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 2\n2 1 0.5\n3 2 0.5\n",
                "% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n",
                "Title\n\"\",\"from\",\"to\"\n1,\"a, b\",c\n2,c,\"d\ne\"\n",
                "# Undirected graph\n1\t2\n1e+05 3.0 {}\n"};
    }
    if (target == "file") {
        using namespace std::string_literals;
        // UTF-16, and "1 2\n" in gzip.
        return {"\xFF\xFEx\0,\0y\0\n\0"s,
                "\x1F\x8B\x08\0\0\0\0\0\0\x03\x33\x54\x30\xE2\x02\0\x57\xBB\x3B\x5C\x04\0\0\0"s};
    }
    if (target == "delta") {
        const std::vector<std::byte> bytes = census_deltas().back();
        return {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
    }
    if (target == "query") {
        return {"Position($a), ChildOf+($a, $b), !{ Likes($b, $c), $c != $a }, ?Name($b) // note",
                "[in] Number($a).value >= 1.5e0 || Marked($a), (ChildOf, *), \"Caste\"($b).rank < Number($a).value, "
                "OnOrOff($b)"};
    }
    World odd;
    spawn_odd_values(odd);
    return {snapshot_bytes(small_colony(3, 0)), snapshot_bytes(small_colony(10, 2)),
            snapshot_bytes(small_colony(40, 9)), snapshot_bytes(odd),
            read_file(SHOAL_TESTS_DIR "/snapshot/samples/v1-values.shoal")};
}

} // namespace test::fuzz
