// What listeners and destructors find when entities die.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>

#include <map>
#include <set>

using namespace shoal;
using namespace test;

namespace {

struct Needs {};

/// Calls a function when it is destroyed, unless it was moved from.
class LastWords {
public:
    explicit LastWords(std::function<void()> words) : words_(std::move(words)) {}
    LastWords(LastWords&& other) noexcept : words_(std::exchange(other.words_, {})) {}
    ~LastWords() { // NOLINT(bugprone-exception-escape): a throw would fail the test, by ending it.
        if (words_) {
            words_();
        }
    }

private:
    std::function<void()> words_;
};

} // namespace

TEST_CASE("those that a death takes along are heard of first, at any depth") {
    Random random(GENERATE(range(0U, 8U)), "family");
    const int way = GENERATE(range(0, 4));
    CAPTURE(way);
    auto world = std::make_unique<World>();
    world->declare_relation<Needs>({.on_target_death = OnTargetDeath::despawn_source});
    std::vector<Entity> all(60);
    world->spawn_many(all.size(), numbered, all);
    std::ranges::sort(all, {}, [&random](Entity entity) { return random.keyed(entity).bits(); });
    std::multimap<Entity, Entity> dependants;
    for (std::size_t i = 1; i < all.size(); ++i) {
        const Entity parent = all[random.below(i)];
        const Entity needed = all[random.below(i)];
        world->relate<ChildOf>(all[i], parent);
        world->relate<Needs>(all[i], needed);
        dependants.insert({{parent, all[i]}, {needed, all[i]}});
    }
    std::set<Entity> heard;
    std::size_t early = 0;
    world->set_hook([&](OnRemove<Number> event) {
        for (auto [next, end] = dependants.equal_range(event.entity); next != end; ++next) {
            early += heard.contains(next->second) ? 0 : 1;
        }
        heard.insert(event.entity);
    });

    if (way == 0) {
        world->despawn(all.front());
    } else if (way == 1) {
        world->each([](Entity entity, Commands& commands) { commands.despawn(entity); });
    } else {
        way == 2 ? world->clear() : world.reset();
    }
    CHECK(heard.size() == all.size());
    CHECK(early == 0);
}

TEST_CASE("a chain of any length is heard of from its end") {
    World world;
    std::vector<Entity> chain(100'000);
    world.spawn_many(chain.size(), numbered, chain);
    for (std::size_t i = 1; i < chain.size(); ++i) {
        world.relate<ChildOf>(chain[i], chain[i - 1]);
    }
    std::vector<Entity> heard;
    world.observe([&](OnRemove<Number> event) { heard.push_back(event.entity); });
    world.despawn(chain.front());
    std::ranges::reverse(heard);
    CHECK((heard == chain));
}

TEST_CASE("a destructor finds an empty world while that is destroyed or assigned to") {
    const bool is_assigned = GENERATE(false, true);
    std::size_t found = 0;
    int calls = 0;
    {
        World world;
        const Entity other = world.spawn(Name{"a name that is too long for a small string"});
        world.insert_resource(Number{1});
        world.relate<Marked>(other, other);
        const auto look = [&, other] {
            ++calls;
            found += world.alive(other) ? world.get<Name>(other).text.size() : 0;
            found +=
                world.count() + (world.has_resource<Number>() ? 1 : 0) + (world.related<Marked>(other, other) ? 1 : 0);
            CHECK_THROWS_AS(world.spawn(), Error);
        };
        world.spawn(LastWords(look));
        world.insert_resource(LastWords(look));
        if (is_assigned) {
            World next;
            next.spawn(Name{"next"});
            world = std::move(next);
            CHECK(world.count() == 1);
        }
    }
    CHECK(calls == 2);
    CHECK(found == 0);
}

TEST_CASE("a destructor can read other entities while a batch of commands is applied") {
    const int way = GENERATE(range(0, 3));
    World world;
    std::vector<Entity> all(20);
    world.spawn_many(all.size(), numbered, all);
    std::vector<std::uint32_t> read;
    for (std::size_t i = 0; i < all.size(); i += 2) {
        world.insert(all[i], LastWords([&, next = all[i + 1]] { read.push_back(world.get<Number>(next).value); }));
    }
    world.each([&](Commands& commands) {
        for (std::size_t i = 0; i < all.size(); i += 2) {
            if (way == 0) {
                commands.insert(all[i], LastWords({}));
            } else {
                way == 1 ? commands.remove<LastWords>(all[i]) : commands.despawn(all[i]);
            }
            commands.insert(all[i + 1], Marked{});
        }
    });
    CHECK(read == std::vector<std::uint32_t>{1, 3, 5, 7, 9, 11, 13, 15, 17, 19});
}
