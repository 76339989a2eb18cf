#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <variant>

using namespace shoal;
using namespace test;

namespace {

struct Bond {
    std::string kind;
    Entity partner;
};
struct Family { // NOLINT(misc-no-recursion)
    Entity eldest;
    Entity twins[2]; // NOLINT(modernize-avoid-c-arrays): users have them.
    std::vector<Bond> bonds;
    std::optional<Link> guardian;
    std::variant<int, std::pair<int, Entity>> errand;
    std::map<Entity, Entity> debts;
    std::set<Entity> friends;
    std::unordered_map<std::string, Entity> by_name;
    std::vector<Family> branches;
};
struct Crowd {
    std::unordered_set<Entity> members;
};
struct Aim {
    Entity at;
};

Family family_of(Entity young, Entity old) {
    return {young,          {old, young},        {{"sibling", young}},
            Link{young, 1}, std::pair(1, young), {{old, young}, {young, old}},
            {young, old},   {{"young", young}},  {Family{young, {}, {}, {}, {}, {}, {}, {}, {}}}};
}

} // namespace

TEST_CASE("a placeholder is replaced wherever it lies in a value") {
    World world;
    world.despawn(world.spawn()); // So the newborn sorts before the other, where its placeholder sorts elsewhere.
    const Entity spare = world.spawn();
    const Entity old = world.spawn();
    world.despawn(spare);
    Entity announced;
    world.observe([&](OnEmit<Bond> event) { announced = event.value.partner; });
    world.each([&](Commands& commands) {
        commands.spawn();
        const Entity young = commands.spawn(Marked{});
        commands.insert(old, family_of(young, old));
        commands.insert_resource(Bond{"resource", young});
        commands.relate(old, young, Bond{"link", young});
        commands.emit(old, Bond{"event", young});
    });

    Entity young;
    world.each([&](Entity entity, With<Marked>) { young = entity; });
    const auto& family = world.get<Family>(old);
    for (const Entity held :
         {family.eldest, family.twins[1], family.bonds.at(0).partner, family.guardian.value_or(Link{}).to,
          std::get<1>(family.errand).second, family.by_name.at("young"), family.branches.at(0).eldest,
          world.resource<Bond>().partner, world.payload<Bond>(old, young).partner, announced}) {
        CHECK(held == young);
    }
    CHECK(family.twins[0] == old);
    CHECK(family.debts == std::map<Entity, Entity>{{old, young}, {young, old}});
    CHECK(family.friends == std::set{old, young});
}

TEST_CASE("a large batch of births replaces the placeholders in whole components") {
    World world;
    world.spawn_many(5000, numbered);
    world.each([](const Number&, Commands& commands) { commands.spawn(Aim{commands.spawn(Marked{})}); });
    std::set<Entity> targets;
    world.each([&](const Aim& aim) { targets.insert(aim.at); });
    CHECK(targets.size() == 5000);
    CHECK(std::ranges::all_of(targets, [&](Entity entity) { return world.has<Marked>(entity); }));
}

TEST_CASE("a placeholder that can't be replaced is refused") {
    World world;
    CHECK_REFUSED(world.each([](Commands& commands) { commands.spawn(Crowd{{commands.spawn()}}); }), "Crowd",
                  "std::set");
    CHECK(world.count() == 0);

    Entity stale;
    world.each([&](Commands& commands) { stale = commands.spawn(); });
    CHECK_REFUSED(world.spawn(family_of(stale, {})), "placeholder");
    CHECK_REFUSED(Untyped(world).insert_resource(UntypedValue::of(Bond{"", stale})), "placeholder");
    CHECK_REFUSED(world.each([&](Commands& commands) { commands.spawn(Aim{stale}); }), "placeholder");
    CHECK(world.count() == 1);
}
