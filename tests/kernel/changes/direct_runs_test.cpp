// A run of like direct changes checks once that nothing needs to hear of them. Each test here opens those shortcuts,
// changes what they relied on, and then makes the same changes again.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

using namespace shoal;
using namespace test;

namespace shortcuts {
namespace {

class Crowd {
public:
    World world;

    Crowd() {
        for (std::uint32_t i = 0; i < 600; ++i) {
            members_.push_back(world.spawn(Number{i}));
            world.insert(members_.back(), Total{i});
            world.insert(members_.back(), Mood{i});
        }
        for (std::uint32_t i = 0; i < 300; ++i) {
            members_.push_back(world.spawn(Number{600 + i}));
        }
        change_all_ways();
    }

    /// Spawns one, gives it both kinds of component, and takes them from another.
    Entity change_all_ways() {
        const auto number = static_cast<std::uint32_t>(members_.size());
        const Entity born = members_.emplace_back(world.spawn(Number{number}));
        world.insert(born, Total{number});
        world.insert(born, Mood{number});
        world.remove<Total>(members_[stripped_]);
        world.remove<Mood>(members_[stripped_++]);
        return born;
    }
    [[nodiscard]] Entity last_stripped() const { return members_[stripped_ - 1]; }

    void check() const {
        world.validate();
        std::size_t wrong = 0;
        for (std::uint32_t i = 0; i < members_.size(); ++i) {
            const Entity member = members_[i];
            const bool is_dressed = i >= stripped_ && (i < 600 || i >= 900);
            const bool is_right =
                world.get<Number>(member).value == i && world.has<Total>(member) == is_dressed &&
                world.has<Mood>(member) == is_dressed &&
                (!is_dressed || (world.get<Total>(member).value == i && world.get<Mood>(member).value == i));
            wrong += is_right ? 0 : 1;
        }
        CHECK(wrong == 0);
    }

private:
    Entities members_;
    std::size_t stripped_ = 0;
};

/// Each event is listened to alone, since one change that goes the long way closes the shortcuts of the rest.
template <class Event>
void check_heard() {
    for (const bool is_hook : {false, true}) {
        Crowd crowd;
        int heard = 0;
        const auto listen = [&heard](Event /*event*/) { ++heard; };
        is_hook ? crowd.world.set_hook(listen) : void(crowd.world.observe(listen));
        crowd.change_all_ways();
        CHECK(heard == 1);
        crowd.check();
    }
}

template <class T>
void check_logged() {
    Crowd crowd;
    crowd.world.enable_change_detection<T>(Detect::removed);
    crowd.change_all_ways();
    CHECK(crowd.world.take_removals<T>() == Entities{crowd.last_stripped()});
    crowd.check();
}

template <class T>
void check_stamped() {
    Crowd crowd;
    crowd.world.enable_change_detection<T>();
    const ChangeTick since = crowd.world.advance_tick();
    const Entity born = crowd.change_all_ways();
    CHECK(visited<Added<T>>(crowd.world, since) == Entities{born});
    crowd.check();
}

} // namespace
} // namespace shortcuts

TEST_CASE("a listener that comes amid a run of direct changes hears the next") {
    shortcuts::check_heard<OnAdd<Number>>();
    shortcuts::check_heard<OnAdd<Total>>();
    shortcuts::check_heard<OnAdd<Mood>>();
    shortcuts::check_heard<OnRemove<Total>>();
    shortcuts::check_heard<OnRemove<Mood>>();
}

TEST_CASE("change detection that starts amid a run of direct changes sees the next") {
    shortcuts::check_logged<Total>();
    shortcuts::check_logged<Mood>();
    shortcuts::check_stamped<Number>();
    shortcuts::check_stamped<Total>();
    shortcuts::check_stamped<Mood>();
}

TEST_CASE("a run of direct changes carries on after rows have moved to other memory") {
    shortcuts::Crowd crowd;
    SECTION("by a trim") { crowd.world.trim(); }
    SECTION("by a sort") {
        crowd.world.sort_rows<Number>([](Number number) { return ~number.value; });
    }
    SECTION("by a copy") { crowd.world = World(crowd.world); }
    for (int round = 0; round < 300; ++round) {
        crowd.change_all_ways();
    }
    crowd.check();
}

TEST_CASE("a run of direct changes carries on after a trim has shortened the blocks") {
    World world;
    const Entities all = spawn_all(world, 600, numbered);
    std::ranges::for_each(all, [&](Entity entity) { world.insert(entity, Position{1, 2, 3}); });
    std::ranges::for_each(std::span(all).subspan(10), [&](Entity entity) { world.despawn(entity); });
    world.spawn(Number{}, Position{4, 5, 6});
    world.trim();
    const Entity born = world.spawn(Number{7}, Position{7, 8, 9});
    CHECK(world.get<Position>(born) == Position{7, 8, 9});
    world.validate();
}

TEST_CASE("removing a sparse resource amid a run of direct changes despawns its entity") {
    shortcuts::Crowd crowd;
    crowd.world.insert_resource(Mood{7});
    crowd.change_all_ways();
    const Entity holder = crowd.world.resource_entity<Mood>();
    crowd.world.remove<Mood>(holder);
    CHECK(!crowd.world.alive(holder));
    crowd.check();
}

TEST_CASE("amid a run of direct changes, a dead handle doesn't reach the sparse value of its slot's next entity") {
    shortcuts::Crowd crowd;
    const Entity dead = crowd.world.spawn(Mood{1});
    crowd.world.despawn(dead);
    const Entity heir = crowd.world.spawn(Mood{2});
    REQUIRE(heir.index == dead.index);
    crowd.change_all_ways();
    CHECK_REFUSED(crowd.world.remove<Mood>(dead), to_string(dead));
    CHECK(crowd.world.get<Mood>(heir).value == 2);

    crowd.change_all_ways();
    crowd.world.remove<Mood>(heir);
    crowd.world.remove<Mood>(heir);
    CHECK_REFUSED(crowd.world.remove<Mood>(dead), to_string(dead));
    CHECK_REFUSED(crowd.world.insert(dead, Mood{3}), to_string(dead));
    CHECK(!crowd.world.has<Mood>(heir));
    crowd.check();
}
