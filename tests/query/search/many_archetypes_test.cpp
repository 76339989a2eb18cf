// Every reader of a world keeps what it has found, and looks again only where the world says that something happened.
// Here all of them follow a world of hundreds of archetypes, and must agree with asking each entity in turn.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/shoal.hpp>

#include <algorithm>
#include <mutex>
#include <random>

using namespace shoal;
using namespace test;

namespace many_archetypes {
namespace {

using Entities = std::vector<Entity>;
using Index = SpatialIndex<Position, With<Number>>;

template <int Bit>
struct Flag {};

Entities sorted(Entities entities) {
    std::ranges::sort(entities);
    return entities;
}

/// Those that are on, have all of these and pass the test, in storage order.
template <class... Components>
Entities by_asking(const World& world, const std::function<bool(Entity)>& test = [](Entity) { return true; }) {
    Entities entities = UntypedReader(world).entities();
    std::erase_if(entities, [&](Entity entity) {
        return world.has<SwitchedOff>(entity) || !(world.has<Components>(entity) && ...) || !test(entity);
    });
    return entities;
}

class Churn {
public:
    Churn(World& world, std::uint32_t seed) : world_(world), random_(seed) {
        for (int i = 0; i < 500; ++i) {
            reshape(spawn(), std::make_integer_sequence<int, 8>{});
        }
    }

    std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

    /// Most rounds change next to nothing, and a few change more than a world remembers. It switches nothing on, since
    /// ticks alone would then not tell what is new to a reader.
    void round() {
        const std::uint32_t count = below(25) == 0 ? 700 : below(3);
        const Entities entities = by_asking<Position>(world_);
        for (std::uint32_t i = 0; i < count; ++i) {
            if (const Entity entity = entities[below(entities.size())]; world_.alive(entity)) {
                change(entity, below(count > 3 ? 9 : 18));
            }
        }
    }

private:
    Position place() { return {static_cast<float>(below(100)), static_cast<float>(below(100)), 0}; }
    Entity spawn() { return world_.spawn(place(), Number{below(1000)}); }

    template <class T>
    void toggle(Entity entity, T value) {
        world_.has<T>(entity) ? world_.remove<T>(entity) : world_.insert(entity, value);
    }
    template <int... Bits>
    void reshape(Entity entity, std::integer_sequence<int, Bits...> /*bits*/) {
        ((below(2) == 0 ? toggle(entity, Flag<Bits>{}) : void()), ...);
    }

    void change(Entity entity, std::uint32_t kind) {
        const Position position = place();
        const Number number{below(1000)};
        const std::array<std::function<void()>, 18> changes{
            [&] { spawn(); },
            [&] { world_.despawn(entity); },
            [&] { toggle(entity, number); },
            [&] { toggle(entity, Flag<0>{}); },
            [&] { toggle(entity, Mood{1}); },
            [&] { world_.despawn(world_.spawn(Marked{})); },
            [&] { world_.modify<Position>(entity, [&](Position& value) { value = position; }); },
            [&] { world_.insert(entity, number); },
            [&] { world_.each([&](Commands& commands) { commands.insert(entity, position, number); }); },
            [&] { world_.each([&](Commands& commands) { commands.despawn(entity); }); },
            [&] { world_.each([&](Commands& commands) { commands.spawn(position, number, Mood{2}); }); },
            [&] { world_.insert(entity, SwitchedOff{}); },
            [&] { world_.spawn_many(below(150), [&](std::size_t) { return std::tuple{place(), number}; }); },
            [&] { world_.each([](Number& value, With<Mood>) { ++value.value; }); },
            [&] { world_.each([](Mut<Number> value, With<Flag<0>, Flag<1>>) { value.set_if_different({7}); }); },
            [&] { world_.sort_rows<Number>([](const Number& value) { return value.value; }); },
            [&] { number.value % 3 == 0 ? world_.trim() : void(); },
            [&] { number.value % 3 == 0 ? void(world_ = World(world_)) : void(); }};
        changes.at(kind)();
    }

    World& world_;
    std::mt19937 random_;
};

Entities by_id(World& world, ChangeTick since, const UntypedAccess& access) {
    Entities entities;
    Untyped(world).each_since(since, access, [&](const UntypedRows& rows) {
        entities.insert(entities.end(), rows.entities().begin(), rows.entities().end());
    });
    return entities;
}

Entities found_by(const Matches<>& matches) {
    Entities entities;
    matches.each([&](std::span<const Entity> tuple) { entities.push_back(tuple.front()); });
    return sorted(entities);
}

/// The rows that one system has visited in a step.
struct Visits {
    void add(Entity entity) {
        const std::scoped_lock lock(mutex);
        entities.push_back(entity);
    }
    Entities take() { return sorted(std::exchange(entities, {})); }

    std::mutex mutex;
    Entities entities;
};

} // namespace
} // namespace many_archetypes

TEST_CASE("each, count, queries and an index follow a world of many archetypes") {
    using namespace many_archetypes;
    World world;
    world.enable_change_detection<Number>();
    world.insert_resource(Index({.cell_size = 10}));
    Churn churn(world, GENERATE(1U, 2U));
    const ComponentType number = ComponentType::of<Number>();
    const Query<> numbered = QueryTerms().with<Number>("a").query();
    const Query<> moody = QueryTerms().with<Number, Mood>("a").query();
    const Query<> renumbered = QueryTerms().changed<Number>("a").query();

    for (int round = 0; round < 250; ++round) {
        CAPTURE(round);
        const ChangeTick since = world.advance_tick();
        churn.round();
        const Entities all = by_asking<Number>(world);
        const Entities with_mood = by_asking<Number, Mood>(world);
        const Entities changed =
            by_asking<Number>(world, [&](Entity entity) { return world.ticks<Number>(entity, since).is_changed(); });

        REQUIRE(world.count<Number>() == all.size());
        REQUIRE(world.count<Mood>() == by_asking<Mood>(world).size());
        REQUIRE(world.count<Number, Mood>() == with_mood.size());
        Entities visited;
        world.each_since(since, [&](Entity entity, Changed<Number>) { visited.push_back(entity); });
        REQUIRE(visited == changed);

        REQUIRE(by_id(world, since, {.reads = {number}}) == all);
        REQUIRE(by_id(world, since, {.reads = {number}, .with = {ComponentType::of<Mood>()}}) == with_mood);
        REQUIRE(by_id(world, since, {.reads = {number}, .changed = {number}}) == changed);
        // This one takes the place of the first in the world's cache.
        if (round % 8 == 0) {
            REQUIRE(by_id(world, since, {.reads = {number}, .on_or_off = true}).size() ==
                    all.size() + world.count<Number, SwitchedOff>());
        }

        REQUIRE(found_by(numbered.on(world)) == sorted(all));
        REQUIRE(found_by(moody.on(world)) == sorted(with_mood));
        REQUIRE(found_by(renumbered.on(world).since(since)) == sorted(changed));

        Entities near;
        world.each([&](const Index& index) {
            index.within(Position{0, 0, 0}, 70.5F, [&](const Index::Neighbor& hit) { near.push_back(hit.entity); });
        });
        REQUIRE(sorted(near) == sorted(by_asking<Number>(world, [&](Entity entity) {
                    const Position position = world.get<Position>(entity);
                    return (position.x * position.x) + (position.y * position.y) < 70.5F * 70.5F;
                })));
    }
    world.validate();
    world.clear();
    CHECK(UntypedReader(world).entities().size() <= 1);
    CHECK(world.has_resource<Index>());
}

// Without stamps or an index, these changes take the shortest way through the kernel.
TEST_CASE("each and count follow plain changes in a world of many archetypes") {
    using namespace many_archetypes;
    World world;
    Churn churn(world, 4);
    for (int round = 0; round < 300; ++round) {
        CAPTURE(round);
        churn.round();
        Entities visited;
        world.each([&](Entity entity, With<Flag<0>>) { visited.push_back(entity); });
        REQUIRE(visited == by_asking<Flag<0>>(world));
        REQUIRE(world.count<Number>() == by_asking<Number>(world).size());
    }
}

TEST_CASE("systems that are often skipped find their rows in a world of many archetypes") {
    using namespace many_archetypes;
    World world;
    world.enable_change_detection<Number>();
    Churn churn(world, 3);
    bool is_wanted = false;
    Visits periodic;
    Visits wanted;
    Visits moody;
    Visits changed;
    Schedule schedule(Settings{.threads = GENERATE(std::size_t{1}, std::size_t{3})});
    schedule.add("periodic", [&](Entity entity, const Number&) { periodic.add(entity); }).every(3);
    schedule.add("moody", [&](Entity entity, const Number&, const Mood&) { moody.add(entity); });
    schedule
        .add("wanted",
             [&](Entity entity, const Position&, Commands& commands) {
                 wanted.add(entity);
                 if (entity.index % 16 == 0) {
                     commands.insert(commands.spawn(Marked{}), Serial{entity.index});
                 }
             })
        .run_if([&] { return is_wanted; });
    schedule.sync();
    schedule.add("changed", [&](Entity entity, Changed<Number>) { changed.add(entity); });

    ChangeTick since{};
    for (int step = 0; step < 200; ++step) {
        CAPTURE(step);
        churn.round();
        is_wanted = churn.below(4) == 0;
        const std::size_t serials = world.count<Serial>();
        schedule.run(world);
        REQUIRE(periodic.take() == (step % 3 == 0 ? sorted(by_asking<Number>(world)) : Entities()));
        REQUIRE(moody.take() == sorted(by_asking<Number, Mood>(world)));
        const Entities expected = is_wanted ? sorted(by_asking<Position>(world)) : Entities();
        REQUIRE(wanted.take() == expected);
        REQUIRE(std::cmp_equal(by_asking<Serial>(world).size() - serials,
                               std::ranges::count_if(expected, [](Entity entity) { return entity.index % 16 == 0; })));
        REQUIRE(changed.take() == sorted(by_asking<Number>(world, [&](Entity entity) {
                    return world.ticks<Number>(entity, since).is_changed();
                })));
        since = world.advance_tick();
    }
}
