#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"
#include "support/steps.hpp"

#include <shoal/scheduler.hpp>

#include <map>

using namespace shoal;
using namespace test;

namespace claims {

struct Spot {
    std::int16_t x, y, z;

    friend auto operator<=>(const Spot&, const Spot&) = default;
};
SHOAL_FIELDS(Spot, x, y, z);

template <class Target>
struct Wishes {
    std::array<Target, 2> targets;
    std::array<int, 2> keys;
    std::size_t count;
};
struct Wins {
    std::array<int, 2> by_claim;
};
struct Fox {};

namespace {

template <class Target>
void add_contest(Schedule& schedule, bool reads_first) {
    const auto claim = [](const Wishes<Target>& wishes, const ClaimOn<Target>& contest) {
        for (std::size_t i = 0; i < wishes.count; ++i) {
            contest.claim(wishes.targets.at(i), wishes.keys.at(i));
        }
    };
    schedule.add("wolves",
                 [=](const Wishes<Target>& wishes, Without<Fox>, ClaimOn<Target> contest) { claim(wishes, contest); });
    schedule.add("foxes",
                 [=](const Wishes<Target>& wishes, With<Fox>, ClaimOn<Target> contest) { claim(wishes, contest); });
    auto read = schedule.add("read", [](const Wishes<Target>& wishes, Wins& wins, ClaimOutcome<Target> outcome) {
        for (std::size_t i = 0; i < 2; ++i) {
            wins.by_claim.at(i) += outcome.won(i) == wishes.targets.at(i) && outcome.size() == wishes.count ? 1 : 0;
        }
    });
    if (reads_first) {
        read.before("wolves");
    }
}

template <class Target>
World with_claimants(int count, const std::function<Target(Random&)>& any_target) {
    World world(count);
    Random random(1, "claimants");
    for (int i = 0; i < count; ++i) {
        const Wishes<Target> wishes{{any_target(random), any_target(random)},
                                    {random.below(3), -random.below(2)},
                                    random.below(std::size_t{3})};
        i % 3 == 0 ? world.spawn(wishes, Wins{}, Fox{}) : world.spawn(wishes, Wins{});
    }
    return world;
}

template <class Target>
void check_contest(const World& start) {
    std::optional<std::uint64_t> hash;
    for (const Settings& settings : varied_settings()) {
        World world = start;
        Schedule schedule(settings);
        add_contest<Target>(schedule, false);
        schedule.run(world);
        if (hash) {
            CHECK(world.hash() == hash);
            continue;
        }
        hash = world.hash();
        std::map<Target, std::multimap<int, int>> wins_by_key;
        world.each([&](const Wishes<Target>& wishes, const Wins& wins) {
            for (std::size_t i = 0; i < wishes.count; ++i) {
                wins_by_key[wishes.targets.at(i)].emplace(wishes.keys.at(i), wins.by_claim.at(i));
            }
        });
        for (const auto& [target, bids] : wins_by_key) {
            const auto winner = std::ranges::find(bids, 1, &std::pair<const int, int>::second);
            REQUIRE(std::ranges::count(bids, 1, &std::pair<const int, int>::second) == 1);
            REQUIRE(winner->first == bids.begin()->first);
        }
    }
}

} // namespace

TEST_CASE("each target has one winner, with the lowest key, under any settings") {
    const int count = GENERATE(5, 9000);
    const int targets = GENERATE(1, 15);
    check_contest<Spot>(with_claimants<Spot>(count, [=](Random& random) {
        const auto any = [&] { return static_cast<std::int16_t>(random.below(targets) - 7); };
        return Spot{any(), any(), any()};
    }));
    check_contest<Entity>(with_claimants<Entity>(count, [=](Random& random) {
        return Entity{random.below<std::uint32_t>(targets * targets), 1 + random.below<std::uint32_t>(targets)};
    }));
}

TEST_CASE("equal claims win equally often, whichever system or row makes them") {
    World world(1);
    for (int i = 0; i < 4; ++i) {
        const Wishes<Spot> wishes{{}, {}, 1};
        i == 0 ? world.spawn(wishes, Wins{}, Fox{}) : world.spawn(wishes, Wins{});
    }
    Schedule schedule;
    add_contest<Spot>(schedule, false);
    run(schedule, world, 4000);
    world.each([](const Wins& wins) { CHECK(wins.by_claim[0] == Approx(1000).margin(120)); });
}

TEST_CASE("claims that wait for the next step are in a snapshot") {
    World world = with_claimants<Spot>(600, [](Random& random) { return Spot{random.below<std::int16_t>(50), 0, 0}; });
    Schedule schedule;
    add_contest<Spot>(schedule, true);
    schedule.run(world);
    World resumed = world;
    reload(resumed);
    schedule.run(world);
    schedule.run(resumed);
    CHECK(resumed.hash() == world.hash());
    int won = 0;
    resumed.each([&](const Wins& wins) { won += wins.by_claim[0] + wins.by_claim[1]; });
    CHECK(won == 50);
}

TEST_CASE("a contest that could have two winners is refused, and so is a claim on nothing") {
    World world;
    const Entity fox = world.spawn(Fox{});
    const auto step_with = [&](auto prize, Entity target, auto key) {
        using Prize = decltype(prize);
        Schedule schedule;
        schedule.add("wolves hunt", [=](With<Fox>, ClaimOn<Entity, Wins> prey) { prey.claim(target, key); });
        schedule.add("wolves eat", [](With<Fox>, ClaimOutcome<Entity, Wins>) {});
        schedule.add("foxes hunt", [](With<Fox>, ClaimOn<Entity, Prize>) {});
        schedule.add("foxes eat", [](With<Fox>, ClaimOutcome<Entity, Prize>) {});
        schedule.run(world);
    };
    CHECK_REFUSED(step_with(Wins{}, fox, 0), "wolves eat", "foxes eat", "two winners");
    CHECK_NOTHROW(step_with(Fox{}, fox, 0));
    CHECK_REFUSED(step_with(Fox{}, Entity{}, 0), "null entity");
    CHECK_REFUSED(step_with(Fox{}, fox, std::nan("")), "NaN");
    CHECK_REFUSED(step_with(Fox{}, fox, std::int64_t{1} << 60U), "2^53");
}

} // namespace claims
