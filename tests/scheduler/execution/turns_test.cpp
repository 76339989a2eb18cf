#include "support/catch.hpp"
#include "support/settings.hpp"
#include "support/steps.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <set>

using namespace shoal;
using namespace test;

namespace turns {

struct Coins {
    int count;
};
SHOAL_FIELDS(Coins, count);
struct Odd {};
struct Charm {
    int luck;
};
SHOAL_SPARSE(Charm);
struct Gift {
    int coins;
};
struct Total {
    int rows, gifts;
};
SHOAL_FIELDS(Total, rows, gifts);
struct Log {
    std::vector<Entity> order;
};

namespace {

/// In two archetypes. Every third is charmed.
std::vector<Entity> add_players(World& world, int count) {
    std::vector<Entity> players;
    for (int i = 0; i < count; ++i) {
        players.push_back(i % 2 == 0 ? world.spawn(Coins{1}) : world.spawn(Coins{1}, Odd{}));
        if (i % 3 == 0) {
            world.insert(players.back(), Charm{i});
        }
    }
    world.insert_resource(Log{});
    return players;
}

std::vector<Entity> logged_step(Schedule& schedule, World& world) {
    world.insert_resource(Log{});
    schedule.run(world);
    return world.resource<Log>().order;
}

constexpr auto log_turns = [](InRandomOrder, Entity self, With<Coins>, ResMut<Log> log) { log->order.push_back(self); };

} // namespace

TEST_CASE("all orders of turns are equally likely, across archetypes") {
    World world(1);
    add_players(world, 4);
    Schedule schedule;
    schedule.add("log", log_turns);
    std::map<std::vector<Entity>, int> counts;
    for (int step = 0; step < 4800; ++step) {
        ++counts[logged_step(schedule, world)];
    }
    REQUIRE(counts.size() == 24);
    double chi_squared = 0;
    for (const auto& [order, count] : counts) {
        chi_squared += (count - 200.0) * (count - 200.0) / 200;
    }
    CHECK(chi_squared < 65); // A fair draw exceeds this once in 100,000 trials.
}

TEST_CASE("each turn sees those before it, and the despawned lose theirs") {
    const int count = GENERATE(1, 700, 20'000);
    World world(2);
    const std::vector<Entity> players = add_players(world, count);
    // A player gives a coin to the next by index, or if it has none, removes that one.
    const auto next_of = [&](Entity self) { return players[(self.index + 1) % players.size()]; };
    Schedule schedule;
    schedule.add(
        "play", [&](InRandomOrder, Entity self, With<Coins>, Lookup<Coins> coins, ResMut<Log> log, Commands& commands) {
            log->order.push_back(self);
            if (coins.get(self).count > 1) {
                commands.despawn(next_of(self));
            } else {
                coins.modify(next_of(self), [](Coins& theirs) { ++theirs.count; });
            }
        });
    const std::vector<Entity> order = logged_step(schedule, world);

    std::map<Entity, int> coins;
    std::set<Entity> dead;
    for (const Entity self : order) {
        REQUIRE(!dead.contains(self));
        coins[self] > 0 ? static_cast<void>(dead.insert(next_of(self))) : static_cast<void>(++coins[next_of(self)]);
    }
    const std::set<Entity> acted(order.begin(), order.end());
    CHECK(acted.size() == order.size());
    CHECK((count == 1 || acted.size() < players.size()));
    for (const Entity player : players) {
        REQUIRE((acted.contains(player) || dead.contains(player)));
        REQUIRE(world.alive(player) == !dead.contains(player));
        REQUIRE((dead.contains(player) || world.get<Coins>(player).count == 1 + coins[player]));
    }
}

TEST_CASE("rows that take turns get the same arguments as in storage order") {
    const auto hash_after = []<class Order>(Order /*order*/) {
        World world(3);
        world.enable_change_detection<Coins>();
        add_players(world, 900);
        Schedule schedule;
        schedule.add("draw", [](Order, Entity self, Mut<Coins> coins, Charm* charm, Random random, Outbox<Gift> gifts) {
            if (random.chance(0.5)) {
                coins.write().count += random.below(9) + (charm != nullptr ? ++charm->luck : 0);
                gifts.send(self, {coins->count});
            }
        });
        schedule.add("take", [](Order, Changed<Coins>, Charm& charm, Inbox<Gift> gifts, Reduce<Total> total) {
            charm.luck += gifts.empty() ? 0 : gifts.begin()->coins;
            total.add({1, static_cast<int>(gifts.size())});
        });
        run(schedule, world, 3);
        CHECK(world.resource<Total>().rows == world.resource<Total>().gifts);
        CHECK(world.resource<Total>().rows == Approx(150).margin(40));
        return world.hash();
    };
    CHECK(hash_after(InRandomOrder{}) == hash_after(With<Coins>{}));
}

TEST_CASE("a copy draws the same order and numbers under any settings, and others once it is reseeded") {
    World world(4);
    add_players(world, 600);
    const auto add_systems = [](Schedule& schedule) {
        schedule.add("log", log_turns);
        schedule.add("earn", [](Coins& coins, Random random) { coins.count += random.below(1000); });
    };
    Schedule schedule;
    add_systems(schedule);
    run(schedule, world, 2);
    const World warm = world;
    const std::vector<Entity> order = logged_step(schedule, world);
    for (const Settings& settings : varied_settings()) {
        World copy = warm;
        Schedule again(settings);
        add_systems(again);
        CHECK(logged_step(again, copy) == order);
        CHECK(copy.hash() == world.hash());
    }

    std::vector<std::uint64_t> hashes;
    for (const std::uint64_t seed : {5, 6, 5, 4}) {
        World replicate = warm;
        schedule.attach(replicate); // Reseeding reaches a schedule that is attached already.
        replicate.reseed(seed);
        CHECK(replicate.seed() == seed);
        CHECK((logged_step(schedule, replicate) == order) == (seed == 4));
        replicate.insert_resource(Log{});
        hashes.push_back(replicate.hash());
    }
    CHECK(hashes[0] == hashes[2]);
    CHECK(std::set(hashes.begin(), hashes.end()).size() == 3);
    CHECK_REFUSED(world.each([&](const Coins&) { world.reseed(1); }), "reseed");
}

TEST_CASE("a later system sees the births and deaths of turns") {
    World world;
    add_players(world, 10);
    Schedule schedule;
    schedule.add("cull", [](InRandomOrder, Entity self, With<Odd>, Commands& commands) { commands.despawn(self); });
    schedule.add("log", log_turns);
    CHECK(logged_step(schedule, world).size() == 5);
}

TEST_CASE("turns refuse a parallel loop") {
    Schedule schedule;
    CHECK_REFUSED(schedule.add("both", [](InRandomOrder, Coins&, ParallelFor) {}), "InRandomOrder", "ParallelFor");
}

} // namespace turns
