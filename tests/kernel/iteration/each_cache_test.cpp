// `each`, `count` and systems keep their matches. Whatever happens to the world, they must visit the rows that asking
// each entity in turn finds.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>

#include <future>
#include <map>
#include <random>

using namespace shoal;
using namespace test;

namespace kept_matches {
namespace {

struct Charge {
    float level;
    std::uint32_t draws;
};
SHOAL_FIELDS(Charge, level, draws);
SHOAL_SPARSE(Charge);

/// Those that are on and have all of these, in storage order.
template <class... Components>
std::vector<Entity> by_asking(const World& world) {
    std::vector<Entity> entities = UntypedReader(world).entities();
    std::erase_if(entities, [&](Entity entity) {
        return world.has<SwitchedOff>(entity) || !(world.has<Components>(entity) && ...);
    });
    return entities;
}

/// Whether `each` gives the right values of the right rows, and `count` agrees.
template <class First, class... Rest>
bool visits_right_rows(const World& world) {
    std::vector<Entity> visited;
    bool has_right_values = true;
    world.each([&](Entity entity, const First& value, With<Rest...>) {
        visited.push_back(entity);
        has_right_values = has_right_values && value.value == world.get<First>(entity).value;
    });
    return has_right_values && visited == by_asking<First, Rest...>(world) &&
           world.count<First, Rest...>() == visited.size();
}

bool visits_all_right(const World& world) {
    return visits_right_rows<Number, Marked>(world) && visits_right_rows<Total, Number>(world) &&
           visits_right_rows<Mood, Number>(world) && visits_right_rows<Mood, Charge, Marked>(world);
}

/// `share` in eight of the entities that it touches get the sparse components.
void churn(World& world, std::mt19937& random, std::uint32_t share) {
    const std::vector<Entity> entities = UntypedReader(world).entities();
    const auto number = [&random] { return static_cast<std::uint32_t>(random() % 1000); };
    const auto set = [&world]<class T>(Entity entity, bool has, T value) {
        has ? world.insert(entity, value) : world.remove<T>(entity);
    };
    const std::uint32_t rarity = random() % 2 == 0 ? 1 : 200;
    for (const Entity entity : entities) {
        if (random() % rarity != 0) {
            continue;
        }
        set(entity, random() % 2 == 0, Marked{});
        set(entity, random() % 40 == 0, Total{number()});
        set(entity, random() % 8 < share, Mood{number()});
        set(entity, random() % 8 < share, Charge{1, 0});
        set(entity, share % 2 == 1 && random() % 9 == 0, SwitchedOff{});
        if (random() % 6 == 0) {
            world.despawn(entity);
        }
    }
    world.spawn_many(random() % (rarity == 1 ? 700 : 3), [&](std::size_t) { return std::tuple{Number{number()}}; });
    if (const std::uint32_t choice = number() % 8; choice == 0) {
        world.trim();
    } else if (choice == 1) {
        world.enable_change_detection<Mood>();
    } else if (choice == 2) {
        world = World(world);
    }
}

} // namespace
} // namespace kept_matches

TEST_CASE("each and count follow a world that changes, at any share of sparse components") {
    using namespace kept_matches;
    std::mt19937 random(GENERATE(1U, 2U, 3U));
    World world;
    for (std::uint32_t round = 0; round < 36; ++round) {
        CAPTURE(round);
        churn(world, random, round / 4);
        REQUIRE(visits_all_right(world));
    }
}

TEST_CASE("calls of each with the same parameters may nest, and run on several threads at once") {
    using namespace kept_matches;
    std::mt19937 random(4);
    World world;
    for (std::uint32_t round = 0; round < 12; ++round) {
        churn(world, random, 2);
    }
    std::size_t pairs = 0;
    world.each([&](const Total&) { world.each([&](const Total&) { ++pairs; }); });
    CHECK(pairs == by_asking<Total>(world).size() * by_asking<Total>(world).size());
    CHECK(pairs > 1);

    const World moved = std::move(world);
    const auto read = [&moved] {
        const bool is_right_at_first = visits_all_right(moved);
        return is_right_at_first && visits_all_right(moved);
    };
    std::array readers{std::async(std::launch::async, read), std::async(std::launch::async, read)};
    CHECK((read() && readers[0].get() && readers[1].get()));
}

TEST_CASE("a system over a sparse component alone visits each entity that is on once, and marks it") {
    using namespace kept_matches;
    const std::size_t threads = GENERATE(1, 3);
    std::mt19937 random(5);
    World world;
    world.enable_change_detection<Charge>();
    Schedule schedule(Settings{.threads = threads});
    schedule.add("draw", [](Charge& charge) { ++charge.draws; });
    schedule.add("drain", [](Lanes<Charge>& charge) { charge.level *= 0.5F; });
    schedule.add("feel", [](Entity self, Mut<Mood> mood) { mood.set_if_different({self.index}); });
    // It takes a component of the row too, and so runs in storage order.
    schedule.add("add", [](const Mood& mood, Number& number) { number.value = mood.value + 1; });
    CHECK(schedule.groups().size() == 4);

    for (std::uint32_t round = 0; round < 36; ++round) {
        CAPTURE(round);
        churn(world, random, round / 4);
        const World before = world;
        const ChangeTick since = world.advance_tick();
        schedule.run(world);
        world.validate();
        for (const Entity entity : UntypedReader(world).entities()) {
            const bool is_on = !world.has<SwitchedOff>(entity);
            if (world.has<Charge>(entity)) {
                const Charge old = before.get<Charge>(entity);
                const Charge now = world.get<Charge>(entity);
                REQUIRE((now.draws == old.draws + (is_on ? 1 : 0) && now.level == old.level * (is_on ? 0.5F : 1) &&
                         world.ticks<Charge>(entity, since).is_changed() == is_on));
            }
            const bool feels = is_on && world.has<Mood>(entity);
            REQUIRE(world.get<Number>(entity).value == (feels ? entity.index + 1 : before.get<Number>(entity).value));
        }
    }
}
