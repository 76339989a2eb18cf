#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

using namespace shoal;
using namespace test;

TEST_CASE("inserting or removing a sparse component moves no row") {
    World world;
    const Entities all = spawn_all(world, 3, [](std::size_t i) { return std::tuple{Total{i}}; });
    const Total* address = &world.get<Total>(all[0]);
    world.insert(all[2], Note{"last"});
    world.insert(all[0], Note{"first"}, Stunned{});
    CHECK(visited<With<Note>>(world) == Entities{all[0], all[2]});
    CHECK(world.count<Note, Stunned>() == 1);
    world.remove<Note>(all[0]);
    CHECK(&world.get<Total>(all[0]) == address);
    CHECK(world.get<Note>(all[2]).text == "last");
    world.despawn(all[2]);
    CHECK_FALSE(world.has<Note>(world.spawn()));
}

TEST_CASE("every form of body takes a sparse component, whether few or many have one") {
    const std::uint32_t stride = GENERATE(2U, 97U);
    World world;
    const Entities all = spawn_all(world, 1000, numbered);
    for (std::uint32_t i = 0; i < all.size(); i += stride) {
        world.insert(all[i], Mood{1});
    }
    world.each([](Mood& mood, const Number& number) { mood.value += number.value; });
    world.each([](Lanes<Mood>& mood, Lanes<Number>& number) { mood.value += 1U, number.value = mood.value; });
    world.each([](Columns<const Mood> mood, Columns<Number> number) {
        for (std::size_t i = 0; i < number.value.size(); ++i) {
            number.value[i] += mood.value[i];
        }
    });
    world.each([](Lanes<Number>& number, Without<Mood>) { number.value += 10'000U; });
    world.each([](Number& number, const Mood* mood) { number.value += mood != nullptr ? 1 : 0; });
    bool agrees = true;
    for (std::uint32_t i = 0; i < all.size(); ++i) {
        agrees = agrees && world.get<Number>(all[i]).value == (i % stride == 0 ? (2 * (i + 2)) + 1 : i + 10'000);
    }
    CHECK(agrees);
}

TEST_CASE("an entity that is switched off is skipped unless asked for, and keeps all that it has") {
    World world;
    const Entities all = spawn_all(world, 2, numbered);
    world.relate<ChildOf>(all[1], all[0]);
    world.insert(all[0], SwitchedOff{});
    world.each([](Number& number) { number.value += 10; });
    CHECK(visited<const Number&>(world) == Entities{all[1]});
    CHECK(visited<With<SwitchedOff>>(world) == Entities{all[0]});
    CHECK(visited<OnOrOff>(world).size() == 2);
    CHECK(visited<const SwitchedOff*>(world).size() == 2);
    CHECK(world.count<Number>() == 1);
    CHECK(world.get<Number>(all[0]).value == 0);

    world.remove<SwitchedOff>(all[0]);
    CHECK(world.count<Number>() == 2);
    CHECK(world.related<ChildOf>(all[1], all[0]));
}
