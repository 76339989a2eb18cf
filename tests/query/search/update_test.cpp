// Writing to a query's tuples on several threads.

#include "query/harbour.hpp"
#include "support/components.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <random>

namespace harbour {
namespace {

using test::Mood;
using test::Number;
using test::Total;

struct Visits {};

/// Any other order of the same numbers gives another value.
constexpr std::uint64_t folded(std::uint64_t total, std::uint32_t number) noexcept { return (total * 31) + number; }

Query<const Number&, Total&, Mood*> visits() {
    return QueryTerms()
        .related<Visits>("guest", "host")
        .query()
        .select<const Number&>("guest")
        .select<Total&>("host")
        .select<Mood*>("host");
}

constexpr auto receive = [](const Number& guest, Total& total, Mood* mood) {
    total.value = folded(total.value, guest.value);
    if (mood != nullptr) {
        ++mood->value;
    }
};

/// The first host has a quarter of all guests.
World party(std::size_t guest_count, std::size_t host_count) {
    std::mt19937 random(static_cast<std::uint32_t>(guest_count));
    World world;
    world.enable_change_detection<Total>();
    std::vector<Entity> hosts(host_count);
    std::vector<Entity> guests(guest_count);
    world.spawn_many(host_count, [](std::size_t) { return std::tuple{Total{}}; }, hosts);
    world.spawn_many(guest_count, test::numbered, guests);
    for (std::size_t i = 0; i < host_count; i += 3) {
        world.insert(hosts[i], Mood{});
    }
    for (const Entity guest : guests) {
        for (int visit = 0; visit < 4; ++visit) {
            world.relate<Visits>(guest, hosts[random() % 16 == 0 ? 0 : random() % host_count]);
        }
    }
    return world;
}

} // namespace

TEST_CASE("an update gives each written entity its tuples in the order of `each`, on any number of threads") {
    const auto [guests, hosts] =
        GENERATE(table<std::size_t, std::size_t>({{0, 1}, {5, 40}, {900, 3}, {90'000, 5000}, {90'000, 280'000}}));
    const World start = party(guests, hosts);
    std::map<Entity, std::uint64_t> expected;
    const auto read_only = QueryTerms().related<Visits>("guest", "host").with<Total>("host").query();
    read_only.select<const Number&>("guest").select<Entity>("host").on(start).each(
        [&](const Number& guest, Entity host) { expected[host] = folded(expected[host], guest.value); });

    for (const std::size_t threads : {1, 2, 5}) {
        CAPTURE(guests, threads);
        World world = start;
        const ChangeTick since = world.advance_tick();
        Schedule schedule(Settings{.threads = threads});
        schedule.add("receive", [](const MatchesOf<visits>& matches) { matches.update(receive); });
        schedule.run(world);
        world.each([&](Entity host, const Total& total) {
            REQUIRE(world.ticks<Total>(host, since).is_changed() == expected.contains(host));
            REQUIRE(total.value == (expected.contains(host) ? expected.at(host) : 0));
            REQUIRE((!world.has<Mood>(host) || world.get<Mood>(host).value == world.sources<Visits>(host).size()));
        });
    }
}

TEST_CASE("an update that throws passes on the same error on any number of threads") {
    World world = party(20'000, 5000);
    std::vector<std::string> errors;
    for (const std::size_t threads : {1, 2, 5}) {
        try {
            visits().on(world, Executor(Settings{.threads = threads})).update([](const Number& guest, Total&, Mood*) {
                if (guest.value % 100 == 99) {
                    throw Error(std::to_string(guest.value));
                }
            });
        } catch (const Error& error) {
            errors.emplace_back(error.what());
        }
    }
    CHECK(errors == std::vector(3, errors.at(0)));
}

TEST_CASE_METHOD(Harbour, "an update may be pinned, and its written source may be optional") {
    const auto query = QueryTerms()
                           .with<Ship>("s")
                           .optional(QueryTerms().related<DockedTo>("s", "p"))
                           .query()
                           .select<Gold*>("p")
                           .select<const DockedTo*>("s", "p");
    const auto pay = [](Gold* gold, const DockedTo* berth) {
        if (gold != nullptr) {
            gold->coins += berth->fee;
        }
    };
    query.on(world).update(pay);
    query.on(world).pin("s", argo).update(pay);
    CHECK(world.get<Gold>(mars).coins == 117);
    CHECK(world.get<Gold>(venus).coins == 211);
}

TEST_CASE_METHOD(Harbour, "an update whose threads could race is refused") {
    const auto to_planets = docked().query().select<Gold&>("p");
    CHECK_REFUSED(to_planets.select<Fuel&>("s").on(world).update([](Gold&, Fuel&) {}), "$p", "Fuel of $s", "`each`");
    CHECK_REFUSED(to_planets.select<const Gold&>("s").on(world).update([](Gold&, const Gold&) {}), "Gold of $s");
    const auto spawn_in_update = [](const MatchesOf<visits>& matches, Commands& commands) {
        matches.update([&](const Number&, Total&, Mood*) { commands.spawn(); });
    };
    CHECK_REFUSED(party(1, 1).each(spawn_in_update), "Commands");
}

} // namespace harbour
