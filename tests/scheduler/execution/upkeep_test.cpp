// The indices of a fused group are brought up to date side by side.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>
#include <shoal/spatial.hpp>

#include <random>

using namespace shoal;
using namespace test;

namespace upkeep {
namespace {

using Sheep = SpatialIndex<Position, With<Marked>>;
using Goats = SpatialIndex<Position, Without<Marked>>;

constexpr float sight = 2.5F;

/// Points of a lattice, so that no distance is near `sight`.
World pasture() {
    std::mt19937 random(1); // NOLINT(cert-msc51-cpp)
    const auto anywhere = [&] { return static_cast<float>(random() % 20); };
    World world;
    for (int i = 0; i < 1500; ++i) {
        const Entity animal = world.spawn(Position{anywhere(), anywhere(), anywhere()}, Number{}, Total{});
        if (i % 3 == 0) {
            world.insert(animal, Marked{});
        }
    }
    world.insert_resource(Sheep());
    world.insert_resource(Goats());
    return world;
}

constexpr auto wander = [](Position& position, Random random) { position.x += random.chance(0.02) ? 1.0F : 0.0F; };
constexpr auto count_sheep = [](const Position& position, Number& seen, const Sheep& sheep) {
    seen.value = 0;
    sheep.within(position, sight, [&](Entity /*other*/) { ++seen.value; });
};
/// Its result depends on the order of the hits.
constexpr auto list_goats = [](const Position& position, Total& seen, const Goats& goats) {
    goats.within(position, sight, [&](Entity other) { seen.value = (31 * seen.value) + other.index; });
};

void check_sheep_counts(const World& world) {
    std::vector<Position> sheep;
    world.each([&](const Position& position, With<Marked>) { sheep.push_back(position); });
    std::size_t wrong = 0;
    world.each([&](const Position& from, const Number& seen) {
        const auto is_near = [&](const Position& to) {
            return std::hypot(to.x - from.x, to.y - from.y, to.z - from.z) <= sight;
        };
        wrong += std::ranges::count_if(sheep, is_near) == seen.value ? 0 : 1;
    });
    CHECK(wrong == 0);
}

} // namespace

TEST_CASE("fused systems with an index each get what they would apart") {
    std::optional<std::tuple<std::uint64_t, UpkeepCounts, UpkeepCounts>> expected;
    for (const Settings& settings :
         {Settings{.threads = 1, .fusion = false}, Settings{.threads = 1}, Settings{.threads = 4}}) {
        World world = pasture();
        Schedule schedule(settings);
        schedule.add("wander", wander);
        schedule.add("sheep", count_sheep);
        schedule.add("goats", list_goats);
        Profile profile;
        for (int step = 0; step < 20; ++step) {
            step % 2 == 0 ? schedule.run(world) : schedule.run(world, profile);
        }
        check_sheep_counts(world);
        CHECK((profile.trace().find("goats (upkeep)") != std::string::npos) == settings.fusion);
        const std::tuple outcome{world.hash(), world.resource<Sheep>().upkeep(), world.resource<Goats>().upkeep()};
        CHECK((outcome == expected.value_or(outcome)));
        expected = outcome;
    }
}

TEST_CASE("the index of a fused system is not kept up in steps that the system sits out") {
    World world = pasture();
    Schedule schedule;
    schedule.add("wander", wander);
    schedule.add("sheep", count_sheep);
    SECTION("by its period") { schedule.add("goats", list_goats).every(100); }
    SECTION("by a condition") {
        schedule.add("goats", list_goats).run_if([](Res<Serial> step) { return step->value == 0; });
    }
    for (std::uint32_t step = 0; step < 5; ++step) {
        world.insert_resource(Serial{step});
        schedule.run(world);
    }
    CHECK(world.resource<Goats>().upkeep() == UpkeepCounts{.rebuilds = 1});
}

TEST_CASE("a fused system that lacks its index is named") {
    World world = pasture();
    world.remove_resource<Goats>();
    Schedule schedule(Settings{.threads = GENERATE(1U, 4U)});
    schedule.add("sheep", count_sheep);
    schedule.add("goats", list_goats);
    CHECK_REFUSED(schedule.run(world), "\"goats\"", "SpatialIndex");
    world.insert_resource(Goats());
    schedule.run(world);
    check_sheep_counts(world);
}

} // namespace upkeep
