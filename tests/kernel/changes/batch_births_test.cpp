// Large batches of spawns and despawns, against a register of who should be alive, and a twin world on one thread.

#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <random>

using namespace shoal;
using namespace test;

namespace births {
namespace {

struct Unheard {};

/// Each entity's number, and whether it is new, in storage order.
using Rows = std::vector<std::tuple<Entity, std::uint32_t, bool>>;
/// Whom to despawn, with a null handle for a spawn.
using Script = std::vector<Entity>;

Rows rows_of(const World& world, ChangeTick since) {
    Rows rows;
    world.each([&](Entity entity, const Number& number) {
        rows.emplace_back(entity, number.value, world.ticks<Number>(entity, since).is_added());
    });
    return rows;
}

void spawn_some_kind(Commands& commands, std::uint32_t number, Entity known) {
    if (number % 4 == 0) {
        commands.spawn(Number{number}, Total{number});
    } else if (number % 4 == 1) {
        commands.spawn(Total{number}, Number{number});
    } else if (number % 4 == 2) {
        commands.spawn(Number{number}, Link{known, 1}, Marked{});
    } else {
        commands.spawn(Number{number});
    }
}

/// Something that a despawn of the entity must not overlook.
void entangle(World& world, Entity entity, Entity other, std::uint32_t way) {
    if (way == 0) {
        world.insert(entity, Mood{1});
    } else if (way == 1) {
        world.relate<Unheard>(entity, other);
    } else if (way == 2) {
        world.insert(entity, Name{std::string(40, 'n')});
    }
}

/// Who should be alive, with no knowledge of rows or ids.
struct Register {
    std::map<Entity, std::uint32_t> living;
    std::vector<Entity> known{Entity{0, 1}};
    std::uint32_t next_number = 0;
    std::uint64_t skipped = 0;

    void check_and_follow(const Script& script, const Rows& rows) {
        const std::uint32_t first_number = next_number;
        for (const Entity entity : script) {
            entity ? void(skipped += 1 - living.erase(entity)) : void(++next_number);
        }
        REQUIRE(rows.size() == living.size() + next_number - first_number);
        for (const auto& [entity, number, is_new] : rows) {
            REQUIRE((is_new == (number >= first_number) && living.emplace(entity, number).second == is_new));
            REQUIRE(living[entity] == number);
            if (is_new) {
                known.push_back(entity);
            }
        }
    }
};

Rows play(World& world, const Script& script, const Register& before, std::size_t threads) {
    Schedule schedule(Settings{.threads = threads});
    schedule.add("turn over", [&](Commands& commands) {
        std::uint32_t number = before.next_number;
        for (const Entity entity : script) {
            entity ? commands.despawn(entity) : spawn_some_kind(commands, number++, before.known.back());
        }
    });
    const ChangeTick since = world.advance_tick();
    schedule.run(world);
    world.validate();
    return rows_of(world, since);
}

} // namespace
} // namespace births

TEST_CASE(
    "a large batch of births and deaths gives the right entities and ticks, and the same ids and rows on any threads") {
    using namespace births;
    const std::uint32_t seed = GENERATE(1, 2, 3, 4);
    std::mt19937 random(seed);
    World world;
    detail::storage_of(world).entities = detail::EntityAllocator({.last_generation = 3});
    world.enable_change_detection<Number>();
    World twin = world;

    Register expected;
    for (int round = 0; round < 14; ++round) {
        CAPTURE(seed, round);
        // Deaths come twice, or for the long dead, quite often.
        Script script(100 + (random() % 4000));
        std::ranges::generate(script, [&, births_in_eight = round == 0 ? 8 : random() % 9] {
            return random() % 8 < births_in_eight ? Entity{} : expected.known[random() % expected.known.size()];
        });
        const Rows rows = play(world, script, expected, seed);
        REQUIRE((rows == play(twin, script, expected, 1)));
        REQUIRE(world.hash() == twin.hash());
        expected.check_and_follow(script, rows);
        REQUIRE(world.skipped_commands() == expected.skipped);

        for (std::size_t i = 0; round > 8 && i < rows.size(); i += 50) {
            entangle(world, std::get<0>(rows[i]), std::get<0>(rows.back()), seed - 1);
            entangle(twin, std::get<0>(rows[i]), std::get<0>(rows.back()), seed - 1);
        }
    }
}

TEST_CASE("placeholders, hooks and resources work in a large batch of births and deaths") {
    World world;
    world.insert_resource(Total{7});
    const auto in_a_large_batch = [&world](const std::function<void(Commands&)>& queue) {
        world.each([&](Commands& commands) {
            for (std::uint32_t i = 0; i < 200; ++i) {
                commands.spawn(Marked{});
            }
            queue(commands);
        });
        world.validate();
    };
    in_a_large_batch([](Commands& commands) { commands.spawn(Link{commands.spawn(Number{5}), 0}); });
    world.each([&](const Link& link) { CHECK(world.get<Number>(link.to).value == 5); });
    in_a_large_batch([](Commands& commands) { commands.despawn(commands.spawn(Number{6})); });
    CHECK(world.count<Number>() == 1);
    in_a_large_batch([holder = world.resource_entity<Total>()](Commands& commands) { commands.despawn(holder); });
    CHECK_FALSE(world.has_resource<Total>());

    int added = 0;
    world.set_hook([&added](OnAdd<Marked>) { ++added; });
    in_a_large_batch([](Commands&) {});
    CHECK(added == 200);
}
