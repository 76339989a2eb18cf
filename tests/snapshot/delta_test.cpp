#include "kernel/storage/busy_world.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/compression.hpp>

#include <set>

namespace test::busy {
namespace {

using Bytes = std::vector<std::byte>;

DeltaWriter busy_writer() { return DeltaWriter::of<Spot, Label, Wealth, Spark, Marked, Owes, ChildOf, Weather>(); }
void apply_busy(World& replica, std::span<const std::byte> delta) {
    apply_delta<Weather, ChildOf, Owes, Marked, Spark, Wealth, Label, Spot>(replica, delta);
}

/// What a world holds of these entities, as text, with the links among them.
std::string contents_of(const World& world, const std::set<Entity>& entities) {
    std::ostringstream out;
    out << (world.has_resource<Weather>() ? world.resource<Weather>().rain : -1);
    for (const Entity entity : entities) {
        const Spot spot = world.get<Spot>(entity);
        out << '\n'
            << to_string(entity) << ' ' << spot.x << ' ' << spot.y << ' ' << world.has<Marked>(entity)
            << world.has<SwitchedOff>(entity);
        out << (world.has<Label>(entity) ? world.get<Label>(entity).text + to_string(world.get<Label>(entity).about)
                                         : "-");
        out << ' ' << (world.has<Wealth>(entity) ? world.get<Wealth>(entity).coins : -1) << ' '
            << (world.has<Spark>(entity) ? world.get<Spark>(entity).left : -99);
        for (const Entity target : world.targets<Owes>(entity)) {
            out << (entities.contains(target)
                        ? " owes " + to_string(target) + std::to_string(world.payload<Owes>(entity, target).amount)
                        : "");
        }
        for (const Entity child : world.sources<ChildOf>(entity)) {
            out << (entities.contains(child) ? " has " + to_string(child) : "");
        }
    }
    return out.str();
}

std::set<Entity> spots_in(const World& world) {
    std::set<Entity> entities;
    world.each([&](Entity entity, With<Spot>, OnOrOff) { entities.insert(entity); });
    return entities;
}

} // namespace

TEST_CASE("a replica equals its source, or the part that interests it, through any changes and rollbacks") {
    const int seed = GENERATE(range(0, is_sanitized ? 2 : 10));
    CAPTURE(seed);
    Busy busy(seed, seed % 2 == 0 ? 300 : 12);
    busy.world.set_warning_handler([](std::string_view) {});
    Random random(seed, "replicas");
    std::array writers{busy_writer(), busy_writer()};
    std::array replicas{make_replica(20'000), make_replica(20'000)};
    replicas[0].insert_resource(Spots());
    const Entity local = replicas[0].spawn(Wealth{99});
    World frame = busy.world;
    for (int turn = 0; turn < 80; ++turn) {
        CAPTURE(turn);
        for (int left = random.below(5); left > 0; --left) {
            busy.change(busy.world);
        }
        if (random.chance(0.2)) {
            random.chance(0.5) ? frame = busy.world : busy.world = frame;
        }
        std::array<std::set<Entity>, 2> wanted{spots_in(busy.world), {}};
        std::ranges::copy_if(wanted[0], std::inserter(wanted[1], wanted[1].end()),
                             [&](Entity) { return random.chance(0.8); });
        apply_busy(replicas[0], decompress(compress(writers[0].next(busy.world)), 10'000'000));
        apply_busy(replicas[1], writers[1].next(busy.world, std::vector(wanted[1].begin(), wanted[1].end())));
        for (std::size_t nth = 0; nth < 2; ++nth) {
            replicas[nth].validate();
            REQUIRE(spots_in(replicas[nth]) == wanted[nth]);
            REQUIRE(contents_of(replicas[nth], wanted[nth]) == contents_of(busy.world, wanted[nth]));
        }
    }
    CHECK(replicas[0].get<Wealth>(local).coins == 99);
    CHECK(hash_by_type(replicas[0]).at("test::busy::Spot") == hash_by_type(busy.world).at("test::busy::Spot"));
}

TEST_CASE("a replica has the parents that hold nothing else, and their children in order") {
    Random random(1, "siblings");
    World source;
    const std::array parents{source.spawn(), source.spawn()};
    std::vector<Entity> children(12);
    source.spawn_many(children.size(), [](std::size_t) { return std::tuple{Spot{}}; }, children);
    DeltaWriter writer = busy_writer();
    World replica = make_replica(100);
    for (int turn = 0; turn < 200; ++turn) {
        for (int left = random.below(4); left >= 0; --left) {
            source.relate<ChildOf>(children[random.below(children.size())], parents[random.below(2)]);
        }
        apply_busy(replica, writer.next(source));
        for (const Entity parent : parents) {
            REQUIRE((replica.alive(parent) ? replica.sources<ChildOf>(parent) : std::vector<Entity>()) ==
                    source.sources<ChildOf>(parent));
        }
    }
}

TEST_CASE("a delta holds only what has changed") {
    Busy busy(1, 5000);
    DeltaWriter writer = busy_writer();
    CHECK(writer.next(busy.world).size() > 200'000);
    const std::size_t empty = writer.next(busy.world).size();
    busy.world.each([](Entity entity, Spot& spot) { spot.x += entity.index == 77 ? 1 : 0; });
    CHECK(writer.next(busy.world).size() == empty + sizeof(std::uint32_t) + sizeof(Spot));
}

TEST_CASE("no damage to compressed bytes goes unseen") {
    const Bytes bytes = snapshot_in_memory(Busy(1, 20).world);
    Bytes packed = compress(bytes);
    for (std::byte& part : packed) {
        part ^= std::byte{4};
        Bytes unpacked = bytes;
        try {
            unpacked = decompress(packed, 1'000'000);
        } catch (const Error& error) {
            CHECK(std::string_view(error.what()).starts_with("can't decompress"));
        }
        REQUIRE((unpacked == bytes));
        part ^= std::byte{4};
    }
}

TEST_CASE("a delta that is damaged, cut short, repeated, early or another's is refused, and changes nothing") {
    Busy busy(1, 5);
    DeltaWriter writer = busy_writer();
    DeltaWriter other = busy_writer();
    static_cast<void>(other.next(World()));
    std::vector<Bytes> deltas;
    for (int turn = 0; turn < 3; ++turn) {
        deltas.push_back(writer.next(busy.world));
        busy.world.spawn(Spot{});
    }
    World replica = make_replica(100);
    apply_busy(replica, deltas[0]);
    const Bytes before = snapshot_in_memory(replica);
    CHECK_REFUSED(apply_busy(replica, deltas[0]), "number 0, and number 1 comes next");
    CHECK_REFUSED(apply_busy(replica, deltas[2]), "number 2, and number 1 comes next");
    CHECK_REFUSED(apply_busy(replica, other.next(busy.world)), "another replica's");
    CHECK_REFUSED(apply_busy(replica, before), "no Shoal delta");
    CHECK_REFUSED(apply_delta<Spot>(replica, deltas[1]), "its types are others");
    CHECK_REFUSED(apply_busy(busy.world, deltas[1]), "make_replica");
    for (std::size_t at = 0; at < deltas[1].size(); ++at) {
        Bytes damaged = deltas[1];
        damaged[at] ^= std::byte{4};
        CHECK_REFUSED(apply_busy(replica, damaged), "can't apply a delta");
        CHECK_REFUSED(apply_busy(replica, std::span(deltas[1]).first(at)), "can't apply a delta");
    }
    CHECK((snapshot_in_memory(replica) == before));
    apply_busy(replica, deltas[1]);

    World small = make_replica(3);
    CHECK_REFUSED(apply_busy(small, deltas[0]), "more slots");
    CHECK_REFUSED(decompress(compress(Bytes(5000)), 4999), "at most 4999");
    CHECK_REFUSED(decompress(std::span<const std::byte>(compress(deltas[0])).first(30), 5000), "cut short");
}

TEST_CASE("a delta that would close a loop in the replica is refused") {
    World source;
    const Entity a = source.spawn(Spot{});
    const Entity b = source.spawn(Spot{});
    World replica = make_replica(10);
    replica.declare_relation<Owes>({.acyclic = true});
    DeltaWriter writer = busy_writer();
    source.relate(a, b, Owes{});
    apply_busy(replica, writer.next(source));
    source.relate(b, a, Owes{});
    source.insert(a, Spot{1, 1});
    const Bytes before = snapshot_in_memory(replica);
    CHECK_REFUSED(apply_busy(replica, writer.next(source)), "close a loop");
    CHECK((snapshot_in_memory(replica) == before));
}

TEST_CASE("a snapshot in memory is the file's bytes") {
    const Busy busy(1, 9000);
    const Bytes bytes = snapshot_in_memory(busy.world);
    CHECK(std::ranges::equal(bytes, std::as_bytes(std::span<const char>(snapshot_bytes(busy.world)))));
    World loaded;
    load_snapshot<Spot, Wealth, Label, Spots>(loaded, bytes);
    CHECK(loaded.hash() == busy.world.hash());
    CHECK_REFUSED(load_snapshot(loaded, std::span(bytes).first(999)), "cut short");
    CHECK(loaded.hash() == busy.world.hash());
}

TEST_CASE("a system can ask whether another entity has changed") {
    World world;
    const Entity watched = world.spawn(Wealth{1});
    world.spawn(Label{"", watched});
    std::vector<bool> seen;
    Schedule schedule;
    schedule.add("watch", [&seen](const Label& label, TicksOf<Lookup<const Wealth>> ticks) {
        seen.push_back(ticks.of(label.about).is_changed());
    });
    world.set_warning_handler([](std::string_view) {});
    for (int step = 0; step < 4; ++step) {
        if (step == 2) {
            world.modify<Wealth>(watched, [](Wealth& wealth) { ++wealth.coins; });
        }
        schedule.run(world);
    }
    CHECK(seen == std::vector{true, false, true, false});
}

} // namespace test::busy
