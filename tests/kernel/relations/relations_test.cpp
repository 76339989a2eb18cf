#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

#include <set>

using namespace shoal;
using namespace test;

namespace {

struct Knows {};
struct Owes {
    std::uint32_t amount;
};

template <class R>
const detail::LinkTable& table_of(const World& world) {
    const detail::Storage& storage = detail::storage_of(world);
    return storage.relations[storage.types.find(detail::type_info_of<R>)];
}

} // namespace

TEST_CASE("links are read in both directions, from the world and from a system") {
    World world;
    const Entities all = spawn_all(world, 3, numbered);
    world.relate(all[0], all[2], Owes{5});
    world.relate(all[1], all[2], Owes{7});
    world.relate(all[0], all[1], Owes{1});
    world.relate(all[0], all[2], Owes{20});
    CHECK(world.targets<Owes>(all[0]) == Entities{all[2], all[1]});
    CHECK(world.sources<Owes>(all[2]) == Entities{all[0], all[1]});
    CHECK(world.payload<Owes>(all[0], all[2]).amount == 20);
    CHECK_FALSE(world.related<Owes>(all[2], all[0]));
    CHECK_REFUSED(world.payload<Owes>(all[2], all[0]), "no", "Owes link");

    Schedule schedule;
    schedule.add("balance", [](Number& balance, TargetsOf<Owes> debts, SourcesOf<Owes> credits) {
        balance.value = 100;
        for (const auto& [debtor, loan] : credits.with_payloads()) {
            balance.value += loan.amount;
        }
        for (const auto& [creditor, loan] : debts.with_payloads()) {
            balance.value -= loan.amount;
        }
    });
    schedule.run(world);
    CHECK(world.get<Number>(all[0]).value == 79);
    CHECK(world.get<Number>(all[1]).value == 94);
    CHECK(world.get<Number>(all[2]).value == 127);
}

TEST_CASE("links and their payloads are part of the hash") {
    World world;
    const Entities all = spawn_all(world, 2, numbered);
    std::set hashes{world.hash()};
    world.relate(all[0], all[1], Owes{1});
    hashes.insert(world.hash());
    world.relate(all[0], all[1], Owes{2});
    hashes.insert(world.hash());
    world.unrelate<Owes>(all[0], all[1]);
    CHECK(hashes.contains(world.hash()));
    world.relate(all[1], all[0], Owes{2});
    hashes.insert(world.hash());
    CHECK(hashes.size() == 4);
}

TEST_CASE("a pair that point at each other die once each, and memory stays flat") {
    World world;
    std::size_t deaths = 0;
    world.observe([&](OnRemove<Marked>) { ++deaths; });
    world.declare_relation<Knows>({.on_target_death = OnTargetDeath::despawn_source});
    for (int round = 0; round < 3000; ++round) {
        const Entity a = world.spawn(Marked{});
        const Entity b = world.spawn(Marked{});
        world.relate<Knows>(a, b);
        world.relate<Knows>(b, a);
        world.relate<ChildOf>(b, a);
        round % 2 == 0 ? world.despawn(b)
                       : world.each([&](Commands& commands) { commands.despawn(a), commands.despawn(b); });
    }
    CHECK(deaths == 6000);
    CHECK(world.count() == 0);
    CHECK(table_of<Knows>(world).size() + table_of<ChildOf>(world).size() == 0);
    CHECK(table_of<Knows>(world).capacity() + table_of<ChildOf>(world).capacity() <= 4);
    CHECK(world.spawn().index < 2);
}

TEST_CASE("a cycle of ChildOf is refused and changes nothing, but one through two relations is legal") {
    World world;
    const Entities line = spawn_all(world, 3, numbered);
    world.relate<ChildOf>(line[1], line[0]);
    world.relate<ChildOf>(line[2], line[1]);
    const std::uint64_t before = world.hash();
    const auto queue_cycle = [&](Commands& commands) {
        commands.spawn(Number{9});
        commands.relate<ChildOf>(line[0], line[2]);
    };
    CHECK_REFUSED(world.relate<ChildOf>(line[0], line[2]), "ChildOf", "cycle");
    CHECK_REFUSED(world.relate<ChildOf>(line[1], line[1]), "cycle");
    CHECK_REFUSED(world.each(queue_cycle), "cycle");
    CHECK(world.hash() == before);

    world.declare_relation<Knows>({.acyclic = true});
    world.relate<Knows>(line[0], line[2]);
    CHECK(world.related<Knows>(line[0], line[2]));
    CHECK_REFUSED(world.declare_relation<Knows>({.exclusive = true}), "Knows", "before the first");
    CHECK_REFUSED(world.declare_relation<ChildOf>({}), "built in");
}

TEST_CASE("a wide fan and many small families add no archetype, and room in proportion to their links") {
    World world;
    const Entities all = spawn_all(world, 300'000, numbered);
    const std::size_t archetypes = detail::storage_of(world).archetypes.size();
    for (std::size_t i = 1; i <= 20'000; ++i) {
        world.relate<Knows>(all[0], all[i]);
    }
    for (std::size_t i = 0; i < all.size(); i += 3) {
        world.relate<ChildOf>(all[i + 1], all[i]);
        world.relate<ChildOf>(all[i + 2], all[i]);
    }
    CHECK(detail::storage_of(world).archetypes.size() == archetypes);
    CHECK(table_of<Knows>(world).capacity() <= 40'000);
    CHECK(table_of<ChildOf>(world).capacity() <= 400'000);
    for (std::size_t i = 20'000; i > 1; --i) {
        world.unrelate<Knows>(all[0], all[i]);
    }
    CHECK(world.targets<Knows>(all[0]) == Entities{all[1]});
}

TEST_CASE("a link that is remade is found once, from either end") {
    World world;
    world.declare_relation<Knows>({.exclusive = GENERATE(false, true)});
    const Entities all = spawn_all(world, 3, numbered);
    for (const Entity target : {all[1], all[2]}) {
        world.relate<Knows>(all[0], target);
        world.unrelate<Knows>(all[0], target);
    }
    world.relate<Knows>(all[0], all[1]);
    CHECK(world.related<Knows>(all[0], all[1]));
    CHECK_FALSE(world.related<Knows>(all[0], all[2]));
    std::array<std::size_t, 3> matches{};
    world.each([&](TargetsOf<Knows> targets, SourcesOf<Knows> sources) {
        matches = {matches[0] + targets.size(), matches[1] + sources.size(),
                   matches[2] + (targets.contains(all[1]) ? 1 : 0)};
    });
    CHECK(matches == std::array<std::size_t, 3>{1, 1, 1});
}

TEST_CASE("a chain 100,000 deep is built from either end, and dies with its root") {
    World world;
    const Entities chain = spawn_all(world, 100'000, numbered);
    const bool from_the_top = GENERATE(false, true);
    for (std::size_t i = 1; i < chain.size(); ++i) {
        const std::size_t child = from_the_top ? i : chain.size() - i;
        world.relate<ChildOf>(chain[child], chain[child - 1]);
    }
    CHECK_REFUSED(world.relate<ChildOf>(chain.front(), chain.back()), "cycle");
    world.despawn(chain.front());
    CHECK(world.count() == 0);
    world.validate();
}

TEST_CASE("a dead end is refused by a direct call, and skipped in a queued one") {
    World world;
    const Entities all = spawn_all(world, 2, numbered);
    world.despawn(all[1]);
    CHECK_REFUSED(world.relate<Knows>(all[0], all[1]), "Knows", "1v1", "not alive");
    CHECK_REFUSED(world.targets<Knows>(all[1]), "not alive");
    world.each([&](Commands& commands) {
        commands.relate<Knows>(all[0], all[1]);
        commands.relate<ChildOf>(commands.spawn(), all[0]);
    });
    CHECK(world.skipped_commands() == 1);
    CHECK(world.sources<ChildOf>(all[0]).size() == 1);
}

TEST_CASE("ChildOf is refused as a component") {
    World world;
    const Entity entity = world.spawn();
    CHECK_REFUSED(world.spawn(ChildOf{}), "is a relation");
    CHECK_REFUSED(world.insert(entity, ChildOf{}), "is a relation");
    CHECK_REFUSED(world.count<ChildOf>(), "is a relation");
    CHECK_REFUSED(world.each([](Without<ChildOf>) {}), "is a relation");
    CHECK(world.count<>() == 1);
    world.validate();
}

TEST_CASE("a relation with links is refused as a component, unless the world has it as one too") {
    World world;
    const Entities all = spawn_all(world, 2, numbered);
    world.relate<Knows>(all[0], all[1]);
    CHECK_REFUSED(world.count<Knows>(), "Knows", "it is a relation", "TargetsOf");
    Schedule schedule;
    schedule.add("lonely", [](Number& number, Without<Knows>) { ++number.value; });
    CHECK_REFUSED(schedule.run(world), "it is a relation");
    world.insert(all[1], Knows{});
    schedule.run(world);
    CHECK(world.count<Knows>() == 1);
    CHECK(world.get<Number>(all[0]).value == 1);
}
