#include "kernel/plugin.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/world.hpp>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>

namespace test {

struct Disputed {
    char only;
};

} // namespace test

using namespace shoal;
using namespace test;

namespace {

struct Private {
    int value;
};

/// Knows every live instance by address, so a bytewise move, a leak or a double destruction shows.
class Tracked {
public:
    struct Census {
        std::set<const Tracked*> alive;
        int faults = 0;
        int copies_left = INT32_MAX;
    };

    explicit Tracked(Census& census) : census_(&census) { arrive(); }
    Tracked(const Tracked& other) : census_(other.census_) {
        if (census_->copies_left-- == 0) {
            throw std::logic_error("out of copies");
        }
        arrive();
    }
    Tracked(Tracked&& other) noexcept : census_(other.census_) {
        census_->faults += other.is_intact() ? 0 : 1;
        arrive();
    }
    ~Tracked() { census_->faults += is_intact() && census_->alive.erase(this) == 1 ? 0 : 1; }

    [[nodiscard]] bool is_intact() const { return self_ == this; }

private:
    void arrive() { census_->faults += census_->alive.insert(this).second ? 0 : 1; }

    Census* census_;
    const Tracked* self_ = this;
};

struct SecondTracked {
    Tracked tracked;
};
struct Owner {
    std::unique_ptr<int> value;
};
/// The standard traits call this copyable, but its copy would not compile.
struct Inventory {
    int capacity = 0;
    std::map<int, std::vector<std::unique_ptr<int>>> items;
};
struct Tree {
    std::vector<Tree> branches;
};

struct Maybe {
    std::optional<Entity> target;
    std::variant<int, float> number;
};
struct Either {
    std::variant<int, std::tuple<int, std::vector<std::unique_ptr<int>>>> contents;
};
struct Derived : Position {
    float w;
};
SHOAL_FIELDS(Derived, x, y, z, w);

void churn(World& world, Tracked::Census& census) {
    std::vector<Entity> ids(700);
    world.spawn_many(
        ids.size(), [&](std::size_t i) { return std::tuple{Tracked(census), Number{static_cast<std::uint32_t>(i)}}; },
        ids);
    for (std::size_t i = 0; i < 300; i += 3) {
        world.insert(ids[i], Marked{}, Tracked(census));
        world.remove<Tracked>(ids[i + 1]);
        world.despawn(ids[i + 2]);
    }
    world.each([&](Entity entity, const Number& number, Commands& commands) {
        commands.insert(entity, Tracked(census));
        if (number.value % 2 == 0) {
            commands.despawn(entity);
            commands.remove<Tracked>(commands.spawn(Tracked(census), SecondTracked{Tracked(census)}));
        }
    });
    world.sort_rows<Number>([](const Number& number) { return number.value % 5; });
    world.trim();
}

} // namespace

TEST_CASE("self-pointing components are never moved as bytes, and each dies once") {
    Tracked::Census census;
    {
        World world;
        churn(world, census);
        const World copy = world; // NOLINT(performance-unnecessary-copy-initialization)
        CHECK(census.alive.size() == 2 * (copy.count<Tracked>() + copy.count<SecondTracked>()));
        CHECK(copy.count<Tracked>() == 300);
    }
    CHECK(census.alive.empty());
    CHECK(census.faults == 0);
}

TEST_CASE("a constructor that throws leaves the world unchanged, and leaks nothing") {
    Tracked::Census census;
    const Tracked model(census);
    World world;
    const auto make = [&](std::size_t) { return std::tuple{model, SecondTracked{model}}; };
    world.spawn_many(300, make);

    const auto fails_cleanly = [&](int copies_left, const auto& action) {
        census.copies_left = copies_left;
        CHECK_THROWS_AS(action(), std::logic_error);
        CHECK(census.alive.size() == 601);
        CHECK(world.count() == 300);
        world.validate();
    };
    fails_cleanly(0, [&] { world.spawn(Number{1}, model); });
    fails_cleanly(0, [&] { world.insert({0, 1}, model); });
    fails_cleanly(901, [&] { world.spawn_many(1000, make); });
    fails_cleanly(541, [&] { return World(world); });
    CHECK(world.spawn() == Entity{300, 1});
    CHECK(census.faults == 0);
}

TEST_CASE("a failed spawn has no say in storage order") {
    World world;
    const auto failing = [](std::size_t) -> std::tuple<Number, Marked> { throw std::logic_error("no"); };
    CHECK_THROWS_AS(world.spawn_many(1, failing), std::logic_error);
    world.spawn(Number{1});
    world.spawn(Number{2}, Marked{});
    std::vector<std::uint32_t> order;
    world.each([&](const Number& number) { order.push_back(number.value); });
    CHECK(order == std::vector<std::uint32_t>{1, 2});
}

TEST_CASE("move-only components work, and copying their world names them") {
    World world;
    const Entity entity = world.spawn(Owner{std::make_unique<int>(7)}, Tree{{Tree{}}});
    world.each([&](Commands& commands) { commands.insert(entity, Inventory{3, {}}); });
    CHECK(*world.get<Owner>(entity).value == 7);
    CHECK_REFUSED(World(world), "can't copy", "Owner");
    world.remove<Owner>(entity);
    CHECK_REFUSED(World(world), "can't copy", "Inventory");
    world.remove<Inventory>(entity);
    CHECK(World(world).get<Tree>(entity).branches.size() == 1);
}

TEST_CASE("a program and a shared library that first use two types in opposite orders see each other's data") {
    World world;
    const bool plugin_first = GENERATE(false, true);
    const Entity early = plugin_first ? plugin::spawn_named(world) : Entity{};
    world.spawn(Position{1, 0, 0}, Name{"from the program"});
    const Entity theirs = plugin_first ? early : plugin::spawn_named(world);

    CHECK(world.get<Name>(theirs).text == "from the plugin");
    CHECK(world.get<Position>(theirs).x == 10);
    CHECK(plugin::sum_of_x(world) == 11);
    world.validate();
}

TEST_CASE("distinct types of one name never share a column") {
    World world;
    const Entity entity = world.spawn(Private{1}, Disputed{'a'});
    plugin::add_private(world, entity);
    CHECK(world.get<Private>(entity).value == 1);
    CHECK_REFUSED(plugin::add_disputed(world, entity), "disagree on the layout", "test::Disputed");
    CHECK(world.get<Disputed>(entity).only == 'a');
}

TEST_CASE("optionals, variants, tuples and base classes may be parts of a component") {
    World world;
    const Entity entity = world.spawn(Maybe{Entity{4, 5}, 1.5F}, Derived{{1, 2, 3}, 4});
    CHECK(World(world).get<Maybe>(entity).target == Entity{4, 5});
    CHECK(world.get<Derived>(entity).z + world.get<Derived>(entity).w == 7);
    CHECK(world.hash() == World(world).hash());
    world.insert(entity, Either{});
    CHECK_REFUSED(World(world), "can't copy", "Either");
}
