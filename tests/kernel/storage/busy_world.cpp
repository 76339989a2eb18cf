#include "kernel/storage/busy_world.hpp"

namespace test::busy {

Busy::Busy(std::uint64_t seed, std::size_t population) : world(seed), random_(seed, "busy"), schedule_({.threads = 2}) {
    world.insert_resource(Spots());
    world.spawn_many(population, [](std::size_t i) { return std::tuple{Spot{static_cast<float>(i), 0}, Wealth{1}}; });
    world.spawn_many(population, [](std::size_t i) {
        return std::tuple{Spot{0, static_cast<float>(i)}, Label{std::string(i % 30, 'a'), {}}};
    });
    schedule_.add("drift", [](Spot& spot, With<Marked>) { spot.x += 0.5F; });
    schedule_.add("pay", [](const Spot& spot, With<Marked>, const Spots& spots, Lookup<Wealth> wealth) {
        spots.within(spot, 1.0F, [&](Entity other) {
            if (wealth.has(other)) {
                wealth.modify(other, [](Wealth& purse) { ++purse.coins; });
            }
        });
    });
    schedule_.add("fade", [](Entity self, Spark& spark, Random random, Commands& commands) {
        if (--spark.left <= 0) {
            random.chance(0.5) ? commands.despawn(self) : commands.insert(self, Wealth{7});
            commands.spawn(Spot{1, 1}, Marked{});
        }
    });
}

Entity Busy::any_in(const World& target) {
    std::vector<Entity> entities;
    target.each([&](Entity entity, With<Spot>, OnOrOff) { entities.push_back(entity); });
    return entities.at(random_.below(entities.size()));
}

void Busy::change(World& target) {
    const Entity entity = any_in(target);
    const int number = random_.below(1000);
    if (random_.chance(0.2)) {
        schedule_.run(target);
    } else {
        random_.chance(0.5) ? change_values(target, entity, number) : change_structure(target, entity, number);
    }
}

void Busy::change_values(World& target, Entity entity, int number) {
    switch (random_.below(9)) {
    case 0:
        target.modify<Spot>(entity, [=](Spot& spot) { spot.y = static_cast<float>(number); });
        break;
    case 1:
        target.each(
            [=](Entity self, Label& label) { label.text += self.index % 500 == entity.index % 500 ? "b" : ""; });
        break;
    case 2:
        target.each([=](Mut<Wealth> wealth, With<Marked>) { wealth.write().coins = number; });
        break;
    case 3:
        target.insert_resource(Weather{number});
        break;
    case 4:
        target.remove_resource<Weather>();
        break;
    case 5:
        Untyped(target).insert(entity, UntypedValue::of(Spot{2, static_cast<float>(number)}));
        break;
    case 6:
        number % 2 == 0 ? target.enable_change_detection<Wealth>() : void(target.advance_tick(UINT32_MAX));
        break;
    case 7:
        try {
            target.each([](Wealth& wealth) { throw std::runtime_error(std::to_string(++wealth.coins)); });
        } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): the write before the throw stands.
        }
        return;
    default:
        target.each([](Lanes<Spot>& spot, With<Marked>) { spot.y += 1; });
        break;
    }
}

void Busy::change_structure(World& target, Entity entity, int number) {
    const Entity other = any_in(target);
    switch (random_.below(12)) {
    case 0:
        target.despawn(entity);
        break;
    case 1:
        target.spawn_many(number % 300, [](std::size_t) { return std::tuple{Spot{3, 3}, Wealth{2}}; });
        break;
    case 2:
        target.insert(entity, Label{std::to_string(number) + " is a text that needs the heap", other});
        break;
    case 3:
        target.remove<Label, Wealth>(entity);
        break;
    case 4:
        target.insert(entity, Spark{number % 4});
        break;
    case 5:
        target.insert(entity, Marked{});
        break;
    case 6:
        target.relate(entity, other, Owes{number});
        break;
    case 7:
        entity.index > other.index ? target.relate<ChildOf>(entity, other) : target.unrelate<ChildOf>(entity, other);
        break;
    case 8:
        number % 2 == 0 ? target.insert(entity, SwitchedOff{}) : target.remove<SwitchedOff>(entity);
        break;
    case 9:
        number % 4 == 0 ? target.trim() : target.sort_rows<Spot>([](const Spot& spot) { return -spot.y; });
        break;
    default:
        for (const Entity creditor : target.targets<Owes>(other)) {
            target.unrelate<Owes>(other, creditor);
        }
        target.relate(other, entity, Owes{1});
    }
}

} // namespace test::busy
