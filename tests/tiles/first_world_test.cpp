#include "support/catch.hpp"
#include "tiles/first_population.hpp"

#include <shoal/shoal.hpp>

namespace first_world_test {

using namespace shoal;

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Heat {
    float value;
};
SHOAL_FIELDS(Heat, value);
struct Elder {
    GlobalId id;
};
struct Name {
    std::string text;
};
using Warmth = GridField<Heat, 2>;

constexpr std::size_t people = 12'000;
/// Neither among the first nor among the latest.
constexpr std::size_t early = 2000;
constexpr int side = 128;

Position anywhere(Random& random) { return {random.uniform(0.0F, float{side}), random.uniform(0.0F, float{side})}; }

void add_births(Schedule& schedule) {
    schedule.add("breed", [](const Position& at, Random random, Commands& commands) {
        if (random.chance(0.01F)) {
            commands.spawn(at, Heat{random.uniform()});
        }
    });
}

using Outcome = shoal::test::StartOutcome;

std::deque<Outcome> run_on(std::uint32_t count, const TiledWorld::Populate& populate) {
    return shoal::test::start_on(count, populate, add_births);
}

/// With nothing shared, since it looks through the world and at the cells.
std::uint64_t hash_if_whole(const TiledWorld::Populate& populate) {
    const auto whole = [&populate](World& world) {
        populate(world);
        static_cast<void>(world.count());
        if (world.has_resource<Warmth>()) {
            static_cast<void>(world.resource<Warmth>().at({0, 0}));
        }
    };
    return run_on(1, whole).front().hash;
}

std::vector<Entity> spawn_singly(World& world) {
    Random random(1, "people");
    std::vector<Entity> all(people);
    std::ranges::generate(all, [&] { return world.spawn(anywhere(random)); });
    return all;
}

TEST_CASE("ranks share out single spawns, with the ids and random numbers of one world") {
    const auto populate = [](World& world) {
        world.observe([](OnRemove<Position> /*event*/) {});
        Random random(1, "more");
        const std::vector<Entity> all = spawn_singly(world);
        world.insert_resource(Heat{1});
        world.spawn_many(3000, [&random](std::size_t /*i*/) { return std::tuple{anywhere(random)}; });
        world.relate<ChildOf>(all[1], all[0]);
        for (std::size_t nth = 1; nth < all.size(); nth += 3) {
            world.insert(all[nth], Elder{world.global_id(all[nth - 1])}, Name{std::to_string(nth)});
            world.insert(all[nth], Heat{random.keyed(all[nth]).uniform()});
        }
        world.spawn(Elder{world.upcoming_id(world.count<Prefab>())});
    };
    const std::uint64_t wanted = hash_if_whole(populate);
    for (const Outcome& outcome : run_on(4, populate)) {
        CHECK(outcome.hash == wanted);
        CHECK(outcome.rows < people * 3 / 4);
        CHECK(outcome.warnings.empty());
    }
}

TEST_CASE("a populate that needs all its rows or cells gets them, and the first rank says why") {
    const auto [cause, populate] = GENERATE(table<std::string, TiledWorld::Populate>({
        {"made long before: keep",
         [](World& world) {
             const Entity old = spawn_singly(world)[early];
             world.insert(old, Heat{world.has<Position>(old) ? 1.0F : 0.0F});
         }},
        {"made long before: keep",
         [](World& world) {
             try {
                 world.spawn(world.get<Position>(spawn_singly(world)[early]));
             } catch (...) {
                 world.spawn(Heat{1});
             }
         }},
        {"made long before: keep",
         [](World& world) {
             const Entity old = spawn_singly(world)[early];
             world.observe([old](OnEmit<Heat> event) { event.commands.insert(old, event.value); });
             world.emit(Entity{}, Heat{1});
         }},
        {"made long before: keep",
         [](World& world) {
             const Entity old = spawn_singly(world)[early];
             world.observe([old](OnEmit<Heat> event) { event.commands.clone(old); });
             world.emit(Entity{}, Heat{1});
         }},
        {"would hear that",
         [](World& world) {
             const Entity old = spawn_singly(world)[early];
             world.observe([](OnRemove<Position> event) { event.commands.spawn(Heat{1}); });
             world.despawn(old);
         }},
        {"looks through the whole",
         [](World& world) {
             std::vector<Position> all;
             spawn_singly(world);
             world.each([&all](const Position& at) { all.push_back(at); });
             all.size() == people ? static_cast<void>(world.spawn(all[early])) : std::abort();
         }},
        {"looks through the whole",
         [](World& world) {
             spawn_singly(world);
             world.spawn(Heat{static_cast<float>(UntypedReader(world).entities().size())});
         }},
        {"looks through the whole",
         [](World& world) {
             world.spawn_many(people, [](std::size_t) { return std::tuple{Heat{}}; });
             world.each([](Heat& heat) { ++heat.value; });
         }},
        {"looks through the whole",
         [](World& world) {
             spawn_singly(world);
             Schedule schedule({.threads = 1});
             schedule.add("shift", [](Position& at) { at.x /= 2; });
             schedule.run(world);
         }},
        {"looks through the whole",
         [](World& world) {
             spawn_singly(world);
             world.spawn(Name{std::to_string(hash_by_type(world).begin()->second)});
         }},
        {"looks through the whole",
         [](World& world) {
             spawn_singly(world);
             world.spawn(Name{std::to_string(DeltaWriter({ComponentType::of<Position>()}).next(world).size())});
         }},
        {"looks through the whole",
         [](World& world) {
             std::vector<Entity> all(people);
             world.spawn_many(
                 people, [&](std::size_t) { return std::tuple{Heat{static_cast<float>(world.count<Heat>())}}; }, all);
         }},
        {"all at once",
         [](World& world) {
             world.each([](Commands& commands) {
                 for (std::size_t nth = 0; nth < people; ++nth) {
                     commands.spawn(Heat{});
                 }
             });
         }},
        {"all cells of",
         [](World& world) {
             Warmth field({.cells = {side, side}});
             field.set({1, 1}, {field.at({0, 0}).value + 1});
             world.insert_resource(std::move(field));
         }},
    }));
    CAPTURE(cause);
    const std::deque<Outcome> outcomes = run_on(2, populate);
    CHECK(outcomes[0].hash == hash_if_whole(populate));
    CHECK(outcomes[0].warnings.find(cause) != std::string::npos);
    CHECK(outcomes[1].warnings.empty());
}

TEST_CASE("what one rank's populate needs, all get") {
    const auto run = [](const Ranks& ranks) {
        const auto populate = [&ranks](World& world) {
            world.set_warning_handler([](std::string_view /*text*/) {});
            const Entity old = spawn_singly(world)[early];
            ranks.rank() == 1 ? static_cast<void>(world.get<Position>(old)) : void();
        };
        return TiledWorld(populate, add_births, {.counts = {4, 4}, .ranks = ranks, .settings = {.threads = 1}}).hash();
    };
    CHECK(shoal::test::on_ranks(3, run).front() == run(Ranks()));
}

TEST_CASE("a long spawn that fails leaves nothing behind, if populate goes on") {
    const bool gives_handles = GENERATE(false, true);
    const auto populate = [gives_handles](World& world) {
        std::vector<Entity> all(people);
        const auto make = [](std::size_t i) { return i + 1 < people ? std::tuple{Heat{}} : throw Error("no more"); };
        try {
            gives_handles ? world.spawn_many(people, make, all) : world.spawn_many(people, make);
        } catch (const Error&) {
            world.spawn(Position{});
        }
    };
    CHECK(run_on(3, populate).front().hash == run_on(1, [](World& world) { world.spawn(Position{}); }).front().hash);
}

TEST_CASE("populate sets a field's cells with no rank holding them all") {
    const GridEdge edge = GENERATE(GridEdge::periodic, GridEdge::fixed);
    const auto populate = [edge](World& world) {
        Warmth field({.cells = {side, side}, .edges = {edge, edge}}, {-1});
        for (int cell = 0; cell < side * side; cell += 3) {
            field.set({cell % side, cell / side}, {static_cast<float>(cell)});
        }
        world.insert_resource(std::move(field));
    };
    const std::uint64_t wanted = hash_if_whole(populate);
    for (const std::uint32_t ranks : {1U, 3U, 7U, 17U}) {
        const Outcome outcome = run_on(ranks, populate).front();
        CHECK(outcome.hash == wanted);
        CHECK(outcome.warnings.empty());
    }
}

} // namespace first_world_test
