// Changes to entities that are switched off, against readers that keep a set of what they have yet to see.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/shoal.hpp>

#include <set>

using namespace shoal;
using namespace test;

namespace {

/// One reader: what it reported in this step, and what it has yet to.
struct Ledger {
    bool is_of_additions;
    bool sees_off;
    int period;
    std::vector<Entity> reported{}; // NOLINT(readability-redundant-member-init)
    std::set<Entity> owed{};        // NOLINT(readability-redundant-member-init)

    void settle(const World& world) {
        std::vector<Entity> due;
        std::erase_if(owed, [&](Entity entity) {
            const bool is_due = world.alive(entity) && (sees_off || !world.has<SwitchedOff>(entity));
            due.insert(due.end(), is_due ? 1 : 0, entity);
            return is_due;
        });
        std::ranges::sort(reported);
        REQUIRE(std::exchange(reported, {}) == due);
    }
};

template <class T>
Query<Entity> changed_ones() {
    return QueryTerms().changed<T>("a").query().template select<Entity>("a");
}

/// Births, writes, switches and deaths.
template <class T>
void act(World& world, std::vector<Entity>& all, std::span<Ledger> ledgers, Random& random) {
    const auto note = [&](Entity entity, bool is_new) {
        for (Ledger& ledger : ledgers) {
            if (is_new || !ledger.is_of_additions) {
                ledger.owed.insert(entity);
            }
        }
    };
    Entity& entity = all[random.below(all.size())];
    if (!world.alive(entity)) {
        entity = random.chance(0.5) ? world.spawn(T{}, SwitchedOff{}) : world.spawn(T{});
        note(entity, true);
    } else if (random.chance(0.4)) {
        world.modify<T>(entity, [](T& value) { ++value.value; });
        note(entity, false);
    } else if (random.chance(0.1)) {
        world.despawn(entity);
    } else {
        world.has<SwitchedOff>(entity) ? world.remove<SwitchedOff>(entity) : world.insert(entity, SwitchedOff{});
    }
}

} // namespace

TEMPLATE_TEST_CASE("each reader sees a change once, whenever its entity was switched off", "", Number, Mood) {
    using T = TestType;
    const unsigned seed = GENERATE(range(0U, 4U));
    Random random(seed, "switches");
    World world;
    world.enable_change_detection<T>();
    std::vector<Entity> all(seed % 2 == 0 ? 12 : 700);
    std::array<Ledger, 9> ledgers{{{false, false, 1},
                                   {true, false, 1},
                                   {false, true, 1},
                                   {false, false, 3},
                                   {false, false, 2},
                                   {false, false, 1},
                                   {false, false, 1},
                                   {false, false, 1},
                                   {true, false, 1}}};
    // Each body is mutable, so that its rows run serially.
    Schedule schedule(varied_settings().at(seed % varied_settings().size()));
    const auto report = [&ledgers](std::size_t reader, Entity entity) { ledgers[reader].reported.push_back(entity); };
    schedule.add("changed", [=](Entity entity, Changed<T>) mutable { report(0, entity); });
    schedule.add("added", [=](Entity entity, Added<T>) mutable { report(1, entity); });
    schedule.add("on or off", [=](Entity entity, Changed<T>, OnOrOff) mutable { report(2, entity); });
    schedule.add("seldom", [=](Entity entity, Changed<T>) mutable { report(3, entity); }).every(3);
    schedule
        .add("ticks", [=](Entity entity, TicksOf<T> ticks) mutable { ticks.is_changed() ? report(4, entity) : void(); })
        .every(2);
    schedule.add("by id",
                 UntypedAccess{.changed = {ComponentType::of<T>()}, .writes_anywhere = {ComponentType::of<Total>()}},
                 [=](const UntypedRows& rows) {
                     std::ranges::for_each(rows.entities(), [&](Entity entity) { report(5, entity); });
                 });

    schedule.add("query", [=](const MatchesOf<changed_ones<T>>& matches) {
        matches.each([&](Entity entity) { report(7, entity); });
    });
    const auto added_ones = QueryTerms().added<T>("a").query().template select<Entity>("a");

    ChangeTick seen{};
    for (int step = 0; step < 60; ++step) {
        for (std::size_t left = random.below(all.size()); left > 0; --left) {
            act<T>(world, all, ledgers, random);
        }
        schedule.run(world);
        world.each_since(seen, [&](Entity entity, Changed<T>) { report(6, entity); });
        added_ones.on(world).since(seen).each([&](Entity entity) { report(8, entity); });
        seen = world.advance_tick();
        for (std::size_t reader = 0; reader < ledgers.size(); ++reader) {
            CAPTURE(seed, step, reader);
            step % ledgers[reader].period == 0 ? ledgers[reader].settle(world) : void();
        }
        if (step % 7 == 0) {
            step % 2 == 0 ? reload(world) : static_cast<void>(world = World(world));
        }
    }
}
