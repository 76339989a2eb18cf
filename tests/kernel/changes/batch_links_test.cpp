// Large batches of links of an exclusive tag relation take a parallel way.

#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <random>

using namespace shoal;
using namespace test;

namespace relinking {
namespace {

struct MooredAt {};
struct Knows {};

struct Order {
    Entity source;
    Entity target;
    bool relates;
};

/// One relation's links, as plain lists.
struct Moorings {
    std::map<Entity, Entity> targets;
    std::map<Entity, std::vector<Entity>> sources;

    void follow(const Order& order) {
        const Entity old = targets[order.source];
        if (order.relates == (old == order.target)) {
            return;
        }
        std::erase(sources[old], order.source);
        targets[order.source] = order.relates ? order.target : Entity{};
        if (order.relates) {
            sources[order.target].push_back(order.source);
        }
    }

    [[nodiscard]] std::vector<Entity> linked(Entity entity, detail::LinkEnd end) {
        if (end == detail::as_target) {
            return sources[entity];
        }
        return targets[entity] ? std::vector{targets[entity]} : std::vector<Entity>{};
    }
};

/// Queries read these.
void check_sorted_links(World& world, std::span<const Entity> entities, Moorings& expected, detail::LinkEnd end) {
    const detail::Storage& storage = detail::storage_of(world);
    const detail::LinkTable& table = storage.relations[storage.types.find(detail::type_info_of<MooredAt>)];
    const auto sorted = table.sorted(end, LoopRunner{}).view();
    for (const Entity entity : entities) {
        std::vector<Entity> linked = expected.linked(entity, end);
        std::ranges::sort(linked);
        REQUIRE(std::ranges::equal(sorted.of(entity.index), linked, {}, {}, &Entity::index));
        REQUIRE((linked.empty() || sorted.may_link(entity.index, linked.front().index)));
    }
}

/// In a regular batch, links only change their targets.
std::vector<Order> any_orders(std::mt19937& random, std::span<const Entity> sources, std::span<const Entity> targets,
                              Entity dead, Moorings& moorings, bool is_regular) {
    std::vector<Order> orders;
    for (const Entity source : sources) {
        const Entity target = targets[random() % targets.size()];
        const Entity old = moorings.targets[source];
        const std::array choices{Order{source, target, true}, Order{source, old ? old : target, true},
                                 Order{source, dead, true}, Order{source, target, false},
                                 Order{source, old ? old : target, false}};
        const std::size_t allowed = is_regular ? 3 : choices.size();
        if (old || !is_regular) {
            orders.push_back(choices[random() % 2 == 0 ? 0 : random() % allowed]);
        }
    }
    return orders;
}

void queue(const Order& order, Commands& commands) {
    order.relates ? commands.relate<MooredAt>(order.source, order.target)
                  : commands.unrelate<MooredAt>(order.source, order.target);
}

void play(World& world, std::span<const Order> orders, std::size_t threads, bool is_mixed) {
    Schedule schedule(Settings{.threads = threads});
    schedule.add("moor", [&](Commands& commands) {
        for (std::size_t i = 0; i < orders.size(); ++i) {
            queue(orders[i], commands);
            if (is_mixed && i % 100 == 7) {
                commands.insert(orders[i].source, Marked{});
                commands.relate<Knows>(commands.spawn(), orders[i].source);
            }
        }
    });
    schedule.run(world);
    world.validate();
}

/// Each of 200 boats is moored at the first of two quays.
struct Marina {
    Marina() {
        world.declare_relation<MooredAt>(
            {.exclusive = true, .acyclic = true, .on_target_death = OnTargetDeath::despawn_source});
        world.spawn_many(boats.size(), numbered, boats);
        std::ranges::for_each(boats, [this](Entity boat) { world.relate<MooredAt>(boat, quays[0]); });
    }

    /// Moves all boats to the second quay, and then queues more in the same batch.
    void move_all(const std::function<void(Commands&)>& more) {
        world.each([&](Commands& commands) {
            std::ranges::for_each(boats, [&](Entity boat) { commands.relate<MooredAt>(boat, quays[1]); });
            more(commands);
        });
        world.validate();
    }

    World world;
    std::array<Entity, 2> quays{world.spawn(), world.spawn()};
    std::vector<Entity> boats = std::vector<Entity>(200);
};

} // namespace

TEST_CASE("a large batch of links gives the lists that one command at a time would") {
    const std::uint32_t seed = GENERATE(1, 2, 3);
    std::mt19937 random(seed);
    World world;
    world.declare_relation<MooredAt>({.exclusive = true});
    std::vector<Entity> entities(seed == 1 ? 3000 : 20'000);
    world.spawn_many(entities.size(), numbered, entities);
    const Entity dead = world.spawn();
    world.despawn(dead);

    Moorings expected;
    std::uint64_t skipped = 0;
    std::vector<Entity> sources = entities;
    for (std::size_t round = 0; round < 16; ++round) {
        CAPTURE(seed, round);
        std::ranges::shuffle(sources, random);
        const auto moved = std::span(sources).first(round == 0 ? sources.size() : 150 + (random() % 1500));
        const auto targets = std::span(entities).first(round < 6 ? 200 : entities.size());
        std::vector<Order> orders = any_orders(random, moved, targets, dead, expected, round % 2 == 1);
        if (round == 14) {
            orders.push_back({orders.front().source, entities.back(), true});
        }
        play(world, orders, seed, round % 3 == 2);
        std::ranges::for_each(orders, [&](const Order& o) { o.target == dead ? void(++skipped) : expected.follow(o); });
        REQUIRE(world.skipped_commands() == skipped);
        REQUIRE(std::ranges::all_of(entities, [&](Entity entity) {
            return world.targets<MooredAt>(entity) == expected.linked(entity, detail::as_source) &&
                   world.sources<MooredAt>(entity) == expected.linked(entity, detail::as_target);
        }));
        if (round % 5 != 2) {
            check_sorted_links(world, entities, expected, detail::as_source);
            check_sorted_links(world, entities, expected, detail::as_target);
        }
    }
}

TEST_CASE_METHOD(Marina, "a large batch of links that would close a cycle changes nothing") {
    const std::uint64_t hash = world.hash();
    CHECK_REFUSED(move_all([&](Commands& commands) { commands.relate<MooredAt>(quays[1], boats[9]); }), "cycle");
    CHECK_REFUSED(move_all([&](Commands& commands) { commands.relate<ChildOf>(quays[1], quays[1]); }), "cycle");
    CHECK(world.hash() == hash);
}

TEST_CASE_METHOD(Marina, "a death in a large batch of links takes along the sources that it has by then") {
    move_all([&](Commands& commands) { commands.despawn(quays[0]); });
    CHECK(world.sources<MooredAt>(quays[1]) == boats);
}

TEST_CASE_METHOD(Marina, "a large batch of links may name placeholders") {
    move_all([&](Commands& commands) { commands.relate<MooredAt>(commands.spawn(), quays[0]); });
    CHECK(world.sources<MooredAt>(quays[0]).size() == 1);
    CHECK(world.skipped_commands() == 0);
}

TEST_CASE_METHOD(Marina, "a hook sees the links of its own large batch") {
    std::size_t seen = 0;
    world.set_hook([&](OnAdd<Marked>) { seen = world.sources<MooredAt>(quays[1]).size(); });
    move_all([](Commands& commands) { commands.spawn(Marked{}); });
    CHECK(seen == boats.size());
}

} // namespace relinking
