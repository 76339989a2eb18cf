#include "support/catch.hpp"
#include "tiles/thread_ranks.hpp"

#include <shoal/scheduler/tiled_world.hpp>
#include <shoal/shoal.hpp>

namespace tiled_refusals_test {

using namespace shoal;

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Heat {
    int value;
};
SHOAL_FIELDS(Heat, value);
struct Total {
    int value;
};
SHOAL_FIELDS(Total, value);
struct Leash {
    Entity holder;
};
SHOAL_FIELDS(Leash, holder);
struct Seat {
    int x, y;
};
SHOAL_FIELDS(Seat, x, y);
struct Likes {};
struct Ping {};

using Index = SpatialIndex<Position>;
using Warmth = GridField<Heat, 2>;
using Parts = std::initializer_list<std::string_view>;

/// One entity in each cell of 8 by 8, in two tiles that meet at x = 4.
void populate(World& world) {
    world.insert_resource(Index({.cell_size = 1, .box = {8, 8}}));
    world.insert_resource(Total{0});
    world.spawn_many(64, [](std::size_t i) {
        const std::size_t row = i / 8;
        return std::tuple{Position{static_cast<float>(i % 8) + 0.5F, static_cast<float>(row) + 0.5F}, Heat{1}};
    });
}

TiledWorld make(const TiledWorld::AddSystems& add_systems, const TiledWorld::Populate& more, const Ranks& ranks,
                std::uint64_t seed = 0) {
    const auto fill = [&more](World& world) {
        populate(world);
        more(world);
    };
    return {fill, add_systems, {.counts = {2, 1}, .seed = seed, .ranks = ranks, .settings = {.threads = 1}}};
}

Query<> likings() { return QueryTerms().related<Likes>("one", "other").query(); }

void nothing_more(World& /*world*/) {}
void no_systems(Schedule& /*schedule*/) {}

template <class Body>
TiledWorld::AddSystems only(Body body) {
    return [body](Schedule& schedule) { schedule.add("suspect", body); };
}

std::string message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

void check_same_message(const std::deque<std::string>& messages, Parts parts) {
    for (const std::string& message : messages) {
        CHECK(message == messages.front());
    }
    for (const std::string_view part : parts) {
        INFO("the message was: " << messages.front() << "\nit should hold: " << part);
        CHECK(messages.front().find(part) != std::string::npos);
    }
}

void check_start_refused(const TiledWorld::AddSystems& add_systems, Parts parts,
                         const TiledWorld::Populate& more = nothing_more) {
    for (const std::uint32_t count : {1U, 3U}) {
        check_same_message(
            shoal::test::on_ranks(
                count, [&](const Ranks& ranks) { return message_of([&] { make(add_systems, more, ranks); }); }),
            parts);
    }
}

void check_step_refused(const TiledWorld::AddSystems& add_systems, Parts parts,
                        const TiledWorld::Populate& more = nothing_more) {
    for (const std::uint32_t count : {1U, 3U}) {
        const auto step = [&](const Ranks& ranks) {
            TiledWorld tiles = make(add_systems, more, ranks);
            return message_of([&] { tiles.step(); });
        };
        check_same_message(shoal::test::on_ranks(count, step), parts);
    }
}

/// A parameter of a user's own, which would total only the rows of its tile.
struct Scribe {};

} // namespace tiled_refusals_test

template <>
struct shoal::Parameter<tiled_refusals_test::Scribe> : ParameterBase {
    static constexpr bool writes = true;

    static void declare(SystemAccess access) { access.write_outside_rows<tiled_refusals_test::Total>(); }
    static tiled_refusals_test::Scribe fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }
};

namespace tiled_refusals_test {

TEST_CASE("tiles refuse a system that would see or change only one of them, before the first step") {
    check_start_refused(only([](const Heat&, SystemState<int>) {}),
                        {"\"suspect\"", "SystemState", "add up with Reduce"});
    check_start_refused(only([](const Heat&, ResMut<Total>) {}),
                        {"writes the resource", "Total", "add up with Reduce"});
    check_start_refused(only([](const Heat&, Scribe) {}), {"a parameter that writes", "Total", "add up with Reduce"});
    check_start_refused(only([](const Position&, Lookup<Heat>) {}), {"Lookup<", "Heat", "send them messages"});
    check_start_refused(only([](const Position&, const Index&, Lookup<const Heat>) {}), {"looks up", "Heat", "Carry"});
    check_start_refused(only([](ClaimOutcome<Entity>, Lookup<const Heat>) {}), {"looks up", "Heat"});
    check_start_refused(only([](Removals<Heat>) {}), {"Removals", "OnRemove hook"});
    check_start_refused(only([](InRandomOrder, Heat&) {}), {"InRandomOrder", "ClaimOn"});
    check_start_refused(only([](const MatchesOf<likings>&) {}), {"takes a query", "messages"});
    check_start_refused(only([](const Heat&, ResMut<Warmth>) {}), {"writes the resource", "DepositInto"});
    check_start_refused(only([](const Heat&, const Index&, const WorldTransforms<float, 2>&) {}),
                        {"WorldTransforms", "a system of its own"});
    check_start_refused(only([](World&) {}), {"takes the World", "as parameters"});
    check_start_refused(only([](const Heat&, const OccupancyGrid<Seat>&) {}), {"OccupancyGrid", "use a SpatialIndex"});
    check_start_refused(only([](TargetsOf<Likes>) {}), {"follows links by", "Likes", "GlobalId"});
    check_start_refused(only([seen = 0](Heat& heat) mutable { heat.value = ++seen; }),
                        {"state of its own", "make the body const"});
    check_start_refused(only([](const Heat&, Outbox<Leash>) {}), {"Leash", "hold a GlobalId"});
}

TEST_CASE("tiles refuse a population that they can't hold") {
    check_start_refused(no_systems, {"Leash", "hold a GlobalId"}, [](World& world) { world.spawn(Leash{}); });
    check_start_refused(no_systems, {"links by", "Likes", "link by ChildOf"},
                        [](World& world) { world.relate<Likes>(world.spawn(Heat{}), world.spawn(Heat{})); });
    check_start_refused(no_systems, {"the resource", "Total", "make it a plain resource"},
                        [](World& world) { world.insert(world.resource_entity<Total>(), Heat{}); });
    check_start_refused(only([](const Total&) {}), {"\"suspect\"", "Total", "as a row", "take Res"});
    check_start_refused(only([](const Heat&, Changed<Heat>) {}), {"SwitchedOff", "a tag of your own"},
                        [](World& world) { world.spawn(Heat{}, SwitchedOff{}); });
    check_start_refused(no_systems, {"an observer of one entity", "test for a tag"},
                        [](World& world) { world.observe(world.spawn(Heat{}), [](OnEmit<Ping>) {}); });
}

TEST_CASE("tiles refuse commands that would cross or divide them") {
    check_step_refused(only([](const Heat&, Commands& commands) { commands.insert_resource(Total{1}); }),
                       {"\"suspect\"", "changes the resource", "Reduce"});
    check_step_refused(only([](Entity self, const Heat&, Commands& commands) { commands.insert(self, Leash{self}); }),
                       {"Leash", "hold a GlobalId"});
    check_step_refused(only([](Entity self, const Heat&, Commands& commands) {
                           commands.relate<Likes>(commands.spawn(Ping{}), self);
                       }),
                       {"links by", "Likes"});
    check_step_refused(only([](const Position& p, const Index& index, Commands& commands) {
                           index.within(p, 1, [&](const Index::Neighbor& other) { commands.clone(other.entity); });
                       }),
                       {"clones an entity of another tile", "send it a message"});
}

TEST_CASE("tiles refuse what only the home of a neighbour could answer") {
    check_step_refused(only([](const Position& p, Heat& heat, const Index& index, SourcesOf<ChildOf> children) {
                           index.within(p, 1, [&](const Index::Neighbor& other) {
                               heat.value += children.of(other.entity).empty() ? 0 : 1;
                           });
                       }),
                       {"ChildOf", "another tile", "Carry"});
    check_step_refused(only([](Entity self, const Position& p, Heat& heat, const Index& index) {
                           index.within(
                               p, 1, [&](const Index::Neighbor& other) { heat.value += other.entity < self ? 1 : 0; });
                       }),
                       {"compared by their handles", "GlobalId"});
    check_step_refused(
        only([](Entity self, Heat& heat, Random random) { heat.value += random.keyed(self).chance(0.5) ? 1 : 0; }),
        {"keyed by an Entity", "GlobalId"});
}

TEST_CASE("tiles refuse a handle that was kept from populate") {
    // Each rank has a variable of its own, as a process would.
    static thread_local Entity kept;
    const auto keep = [](World& world) { kept = world.spawn(Heat{}); };
    const auto send = [](Schedule& schedule) {
        schedule.add("send", [](const Heat&, Outbox<Ping> pings) { pings.send(kept, {}); });
        schedule.add("read", [](Heat& heat, Inbox<Ping> pings) { heat.value += pings.empty() ? 0 : 1; });
    };
    check_step_refused(send, {"Ping", "kept from populate", "GlobalId"}, keep);
    check_step_refused(only([](Commands& commands) { commands.despawn(kept); }), {"\"suspect\"", "kept from populate"},
                       keep);
}

TEST_CASE("tiles refuse a hook that counts one tile, or keeps a resource for one") {
    const TiledWorld::AddSystems ping = only([](Entity self, const Position& p, Commands& commands) {
        if (p.x < 1) {
            commands.emit(self, Ping{});
        }
    });
    check_step_refused(ping, {"only one tile", "Reduce"}, [](World& world) {
        world.observe([](OnEmit<Ping> event) { static_cast<void>(event.world.count<Heat>()); });
    });
    check_step_refused(ping, {"differ between tiles", "Total", "not in hooks"}, [](World& world) {
        world.observe([](OnEmit<Ping> event) {
            event.world.modify<Total>(event.world.resource_entity<Total>(), [](Total& total) { ++total.value; });
        });
    });
    check_step_refused(ping, {"differ between tiles", "not in hooks"}, [](World& world) {
        world.observe([](OnEmit<Ping> event) { event.commands.insert_resource(Total{1}); });
    });
}

TEST_CASE("an exception in one tile ends the step on all ranks, with one message") {
    const auto add_systems = [](Schedule& schedule) {
        schedule.add("suspect", [](const Position& p, Heat& /*heat*/) {
            if (p.x > 7 && p.y > 7) {
                throw std::runtime_error("too hot");
            }
        });
        // The other ranks go on to wait for ghosts, and for a total.
        schedule.add("look", [](const Heat&, const Index&, Reduce<Total> total) { total.add({1}); });
    };
    for (const std::uint32_t count : {1U, 2U, 3U}) {
        std::deque<std::string> later(count);
        const auto step_twice = [&](const Ranks& ranks) {
            TiledWorld tiles = make(add_systems, nothing_more, ranks);
            std::string first = message_of([&] { tiles.step(); });
            later[ranks.rank()] = message_of([&] { static_cast<void>(tiles.hash()); });
            return first;
        };
        check_same_message(shoal::test::on_ranks(count, step_twice),
                           {count == 1 ? "on rank 0" : "on rank 1", "tile (1, 0)", "\"suspect\"", "too hot"});
        check_same_message(later, {"has failed", "resume a checkpoint"});
    }
}

TEST_CASE("ranks that differ are refused") {
    const auto check_differing = [](const std::function<void(const Ranks&, bool)>& action, Parts parts) {
        const auto attempt = [&](const Ranks& ranks) { return message_of([&] { action(ranks, ranks.rank() == 2); }); };
        check_same_message(shoal::test::on_ranks(3, attempt), parts);
    };
    const std::string_view remedy = "give all the same parameters";
    check_differing([](const Ranks& ranks, bool is_odd) { make(no_systems, nothing_more, ranks, is_odd ? 1 : 0); },
                    {remedy});
    check_differing(
        [](const Ranks& ranks, bool is_odd) {
            make(no_systems, [is_odd](World& world) { world.insert_resource(Total{is_odd ? 1 : 0}); }, ranks);
        },
        {remedy});
    check_differing(
        [](const Ranks& ranks, bool is_odd) {
            make(
                no_systems,
                [is_odd](World& world) {
                    world.spawn_many(is_odd ? 5 : 6, [](std::size_t) { return std::tuple{Heat{}}; });
                },
                ranks);
        },
        {remedy});
    check_differing(
        [](const Ranks& ranks, bool is_odd) {
            make(no_systems, [is_odd](World& world) { world.spawn(Position{is_odd ? 1.0F : 7.0F, 1}); }, ranks);
        },
        {"where populate puts", "seed"});
    check_differing(
        [](const Ranks& ranks, bool is_odd) { make(is_odd ? only([](Heat&) {}) : no_systems, nothing_more, ranks); },
        {"differ in their systems"});
    check_differing([](const Ranks& ranks,
                       bool is_odd) { make(no_systems, nothing_more, ranks).insert_resource(Total{is_odd ? 1 : 0}); },
                    {"differ between tiles"});
    check_differing(
        [](const Ranks& ranks, bool is_odd) {
            TiledWorld tiles = make(no_systems, nothing_more, ranks);
            is_odd ? tiles.step() : static_cast<void>(tiles.hash());
        },
        {"different calls", "on all of them"});
}

} // namespace tiled_refusals_test
