// The builder, typed results, pins, and queries in systems.

#include "query/harbour.hpp"

#include <shoal/scheduler.hpp>

#include <set>

namespace harbour {
namespace {

using Lines = std::multiset<std::string>;

Query<Gold&, PayloadOf<const DockedTo&>> fees() {
    return docked().query().select<Gold&>("p").select<const DockedTo&>("s", "p");
}
Query<const Gold&> wealth_at_port() { return docked().query().select<const Gold&>("s"); }
Query<Entity> refuelled() { return docked().changed<Fuel>("s").query().select<Entity>("s"); }

using Frame = LocalTransform<float, 2>;
using Planets = SpatialIndex<Frame, With<Planet>>;

Query<> in_sight() { return QueryTerms().with<Ship>("s").near<Planets>("s", "p", 5).query(); }

} // namespace

TEST_CASE_METHOD(Harbour, "results are typed references, and optional ones are pointers") {
    const auto query = QueryTerms()
                           .with<Ship>("s")
                           .optional(QueryTerms().related<DockedTo>("s", "p").without<Hostile>("p"))
                           .query()
                           .select<const Label&>("s")
                           .select<const Fuel*>("s")
                           .select<const Label*>("p")
                           .select<const DockedTo*>("s", "p");
    Lines lines;
    query.on(world).each([&](const Label& ship, const Fuel* fuel, const Label* planet, const DockedTo* berth) {
        lines.insert(ship.text + (fuel != nullptr ? "+" : "") + (planet != nullptr ? planet->text : "") +
                     (berth != nullptr ? std::to_string(berth->fee) : ""));
    });
    CHECK(lines == Lines{"Argo+Mars5", "BeagleMars7", "Calypso+", "Dawn"});

    const auto first = query.on(world).pin("s", beagle).first();
    REQUIRE(first);
    const auto [ship, fuel, planet, berth] = first.value_or(decltype(first)::value_type{});
    CHECK((ship.text == "Beagle" && !fuel && planet.value_or(Label{}).text == "Mars" &&
           berth.value_or(DockedTo{}).fee == 7));
    CHECK_FALSE(query.on(world).pin("s", mars).first());
    CHECK_REFUSED(query.select<const Label&>("p"), "$p is optional", "pointer");
    CHECK_REFUSED(query.on(world).pin("p", mars), "$p is optional");
    CHECK_REFUSED(query.select<Entity>("ss"), "no source $ss", "nearest is $s");
}

TEST_CASE_METHOD(Harbour, "the builder and text give one plan") {
    const auto check_same = [&](const QueryTerms& terms, std::string_view text, std::uint64_t tuples) {
        CHECK(terms.query().on(world).explain() == QueryTerms::parse(text, world).query().on(world).explain());
        CHECK(terms.query().on(world).count() == tuples);
    };
    check_same(docked().without<Hostile>("p").different("s", "p"),
               "Ship($s), DockedTo($s, $p), Planet($p), !Hostile($p), $s != $p", 2);
    check_same(QueryTerms().with<Ship>("s").unless(QueryTerms().related<DockedTo>("s", "_")),
               "!DockedTo($s, _), Ship($s)", 1);
    check_same(QueryTerms().any_of(
                   {QueryTerms().with<Fuel>("a"), QueryTerms().with<Ship>("a"), QueryTerms().with<Hostile>("a")}),
               "Ship($a) || Hostile($a) || Fuel($a)", 5);
    check_same(docked().related<DockedTo>("t", "q").same("p", "q").before("s", "t"),
               "Ship($s), DockedTo($s, $p), Planet($p), DockedTo($t, $q), $p == $q, $s < $t", 1);
    check_same(QueryTerms().reaches<DockedTo>("a", "b").is_or_reaches<DockedTo>("c", "b"),
               "DockedTo+($a, $b), DockedTo*($c, $b)", 8);
}

TEST_CASE_METHOD(Harbour, "predicates test components and payloads") {
    const auto count_of = [&](const QueryTerms& terms) { return terms.query().on(world).count(); };
    CHECK(count_of(docked().where([](const Fuel& fuel) { return fuel.litres > 1; }, "s")) == 1);
    CHECK(count_of(docked().where([](const Gold& a, const Gold& b) { return 6 * a.coins < b.coins; }, "s", "p")) == 2);
    CHECK(count_of(QueryTerms().where([](const Label& label) { return label.text.size() == 4; }, "x")) == 3);
    CHECK(count_of(QueryTerms().related<DockedTo>("s", "p", [](const DockedTo& berth) { return berth.fee != 7; })) ==
          2);
}

TEST_CASE_METHOD(Harbour, "what is switched off is skipped unless it is asked for") {
    world.insert(mars, SwitchedOff{});
    CHECK(docked().query().on(world).count() == 1);
    CHECK(docked().on_or_off("p").query().on(world).count() == 3);
    CHECK(count("DockedTo($s, $p), SwitchedOff($p)") == 2);
    CHECK(count("DockedTo($s, _)") == 3);
}

TEST_CASE_METHOD(Harbour, "a source that tuples share gets every write, and is marked") {
    world.enable_change_detection<Gold>();
    ChangeTick since = world.advance_tick();
    fees().on(world).each([](Gold& gold, const DockedTo& berth) { gold.coins += berth.fee; });
    CHECK(world.get<Gold>(mars).coins == 112);
    CHECK(world.get<Gold>(venus).coins == 211);
    const Query<> changed = QueryTerms().changed<Gold>("x").query();
    CHECK(changed.on(world).since(since).count() == 2);
    CHECK(QueryTerms().added<Gold>("x").query().on(world).since(since).count() == 0);

    since = world.advance_tick();
    docked().query().select<Mut<Gold>>("s").select<Fuel*>("s").on(world).each([](Mut<Gold> gold, Fuel* fuel) {
        if (fuel != nullptr && fuel->litres < 1) {
            fuel->litres = static_cast<float>(std::exchange(gold.write().coins, 0));
        }
    });
    CHECK(changed.on(world).since(since).first() == std::vector{argo});
    CHECK(changed.on(world).since(since).count() == 1);
    CHECK(world.get<Fuel>(argo).litres == 10);
    CHECK_REFUSED(changed.on(world).count(), "`since`");
    CHECK_REFUSED(refuelled().on(world).since(since).count(), "enable_change_detection");
}

TEST_CASE_METHOD(Harbour, "writes that could be lost, or change the search, are refused") {
    const auto is_rich = [](const Gold& gold) { return gold.coins > 15; };
    CHECK_REFUSED(docked().where(is_rich, "s").query().select<Gold&>("p"), "tests and writes", "Gold",
                  "in the visitor");
    CHECK_REFUSED(fees().select<const Gold&>("p"), "twice");
    const auto pairs = docked().related<DockedTo>("t", "p").query().select<Gold&>("s").select<Gold&>("t");
    CHECK_REFUSED(pairs.on(world).each([](Gold&, Gold&) {}), "$s and $t are one entity", "different");
    const auto rob = [&](std::span<const Entity>) { world.modify<Gold>(argo, [](Gold& gold) { gold.coins = 99; }); };
    CHECK_REFUSED(docked().where(is_rich, "s").query().on(world).each(rob), "visitor wrote");
    CHECK_REFUSED(docked().query().on(world).each([&](std::span<const Entity>) { world.despawn(dawn); }), "Commands");
    world.despawn(dawn);
    CHECK_REFUSED(fees().on(world).pin("s", dawn).count(), "pin $s", "not alive");
}

TEST_CASE_METHOD(Harbour, "a source that is always pinned needs no other term") {
    const Query<> elsewhere =
        QueryTerms::parse("Ship($s), !DockedTo($s, $here), $s != $me, Pinned($me)", world).pinned("here").query();
    CHECK(elsewhere.on(world).pin("here", mars).pin("me", dawn).first() == std::vector{calypso, mars, dawn});
    CHECK(elsewhere.on(world).pin("here", venus).pin("me", mars).count() == 3);
    CHECK_REFUSED(elsewhere.on(world).pin("me", dawn).count(), "$here is pinned");
    CHECK_REFUSED(count("Ship($s), !{ Pinned($p), DockedTo($s, $p) }"), "out of its group");
}

TEST_CASE_METHOD(Harbour, "the builder refuses a relation for a component, and the reverse") {
    CHECK_REFUSED(QueryTerms().with<Ship>("s").without<DockedTo>("s").query().on(world).count(), "it is a relation");
    CHECK_REFUSED(docked().query().select<const DockedTo&>("s").on(world).count(), "it is a relation");
    CHECK_REFUSED(QueryTerms().related<Ship>("a", "b").query().on(world).count(), "it is a component");
    CHECK_REFUSED(docked().query().select<const DockedTo&>("p", "s"), "leads from $p to $s");
}

TEST_CASE_METHOD(Harbour, "two copies of a query that are pinned differently keep their own answers") {
    const auto query = docked().query().select<const Label&>("s");
    const auto copy = query; // NOLINT(performance-unnecessary-copy-initialization): the copy is what is tested.
    const auto at_mars = query.on(world).pin("p", mars);
    const auto at_venus = copy.on(world).pin("p", venus);
    Lines lines;
    at_mars.each([&](const Label& outer) {
        at_venus.each(
            [&](const Label& inner) { lines.insert(outer.text + inner.text + std::to_string(at_mars.count())); });
    });
    CHECK(lines == Lines{"ArgoCalypso2", "BeagleCalypso2"});
}

TEST_CASE_METHOD(Harbour, "queries with a fixed or a free target follow relinking, and another world") {
    const Query<> query = QueryTerms().related<DockedTo>("s", "p").query();
    const World before = world;
    for (const Entity target : {mars, venus, mars}) {
        world.relate(dawn, target, DockedTo{});
        CHECK(query.on(world).pin("s", dawn).first() == std::vector{dawn, target});
        CHECK(query.on(world).pin("s", dawn).count() == 1);
        CHECK(query.on(world).pin("p", target).count() == world.sources<DockedTo>(target).size());
        CHECK(query.on(world).pin("s", dawn).pin("p", target == mars ? venus : mars).count() == 0);
        CHECK(query.on(before).count() == 3);
        world.unrelate<DockedTo>(dawn, target);
        CHECK_FALSE(query.on(world).pin("s", dawn).exists());
    }
    world.clear();
    world.trim();
    CHECK(query.on(world).count() == 0);
    world = before;
    CHECK(query.on(world).count() == 3);
}

TEST_CASE_METHOD(Harbour, "the scheduler knows what a query touches") {
    Schedule schedule;
    schedule.add("pay", [](const MatchesOf<fees>& due) {
        due.each([](Gold& gold, const DockedTo& berth) { gold.coins += berth.fee; });
    });
    schedule.add("tax", [](Gold& gold, With<Ship>) { gold.coins -= 1; });
    schedule.add("burn", [](Fuel& fuel) { fuel.litres = 0; });
    std::map<Entity, int> wealth;
    schedule.add("count",
                 [&wealth](Entity planet, With<Planet>, const MatchesOf<wealth_at_port>& ships, ResMut<Label>) {
                     wealth[planet] = ships.pin("p", planet).sum([](const Gold& gold) { return gold.coins; });
                 });
    schedule.add("survey", [](With<Planet>, const MatchesOf<wealth_at_port>&) {}).after("burn");
    world.insert_resource(Label{});
    schedule.run(world);
    CHECK(wealth == std::map<Entity, int>{{mars, 28}, {venus, 29}});
    CHECK(world.get<Gold>(mars).coins == 112);

    Schedule unfused;
    unfused.add("tax", [](Gold& gold) { gold.coins -= 1; });
    unfused.add("survey", [](With<Planet>, const MatchesOf<wealth_at_port>&) {});
    CHECK(unfused.groups().size() == 2);
    CHECK_REFUSED(unfused.add("alias", [](Gold&, const MatchesOf<wealth_at_port>&) {}), "alias", "Gold");
    unfused.add("race", [](const MatchesOf<wealth_at_port>& ships, Commands& commands) {
        static_cast<void>(ships.sum([&](const Gold&) { return commands.spawn().index; }));
    });
    CHECK_REFUSED(unfused.run(world), "Commands", "a query's sum");
}

TEST_CASE_METHOD(Harbour, "in a system, changes are new since its last run") {
    world.enable_change_detection<Fuel>();
    std::vector<std::uint64_t> seen;
    Schedule schedule;
    schedule.add("watch", [&seen](const MatchesOf<refuelled>& ships) { seen.push_back(ships.count()); });
    schedule.run(world);
    schedule.run(world);
    world.insert(calypso, Fuel{9});
    schedule.run(world);
    CHECK(seen == std::vector<std::uint64_t>{2, 0, 1});
}

TEST_CASE_METHOD(Harbour, "nearness is measured between world positions, as they are at each run") {
    CHECK_REFUSED(in_sight().on(world).count(), "no resource");
    world.insert_resource(Planets());
    world.insert(mars, Frame{100, 0});
    world.insert(venus, Frame{0, 0});
    world.insert(argo, Frame{3, 4});
    world.insert(beagle, Frame{3, 4.5F});
    CHECK(in_sight().on(world).first() == std::vector{argo, venus});
    world.relate<ChildOf>(argo, mars);
    std::vector<Entity> found;
    Schedule schedule;
    schedule.add("look", [&found](const MatchesOf<in_sight>& pairs, const Planets&) {
        pairs.each([&](std::span<const Entity> pair) { found.insert(found.end(), pair.begin(), pair.end()); });
    });
    schedule.run(world);
    CHECK(found == std::vector{argo, mars});
    CHECK_REFUSED(in_sight().on(std::as_const(world)).count(), "not const");
    CHECK_REFUSED(QueryTerms().near<Planets>("a", "b", -1), "radius");
}

} // namespace harbour
