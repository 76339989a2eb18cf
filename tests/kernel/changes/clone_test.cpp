#include "kernel/storage/busy_world.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace test::busy {
namespace {

/// A root with two children, of which the first has one of its own and the second is off.
struct Tree {
    Tree() {
        for (const auto& [child, above] : {std::pair{root, outside}, {left, root}, {right, root}, {leaf, left}}) {
            world.relate<ChildOf>(child, above);
        }
        world.insert(root, Label{"a text that is too long to lie inline", leaf});
        world.insert(leaf, Label{"out", outside});
        world.relate(leaf, root, Owes{3});
        world.relate(leaf, outside, Owes{4});
        world.relate(outside, leaf, Owes{5});
    }

    void check_clone(Entity copy, float x) const {
        world.validate();
        const std::vector<Entity> children = world.sources<ChildOf>(copy);
        REQUIRE(children.size() == 2);
        const Entity new_leaf = world.sources<ChildOf>(children[0]).at(0);
        CHECK((copy != root && new_leaf != leaf && world.targets<ChildOf>(copy).empty()));
        CHECK(world.get<Spot>(copy).x == x);
        CHECK(world.get<Spark>(children[0]).left == 9);
        CHECK((world.has<SwitchedOff>(children[1]) && !world.has<SwitchedOff>(new_leaf) && !world.has<Prefab>(copy)));
        CHECK(world.get<Label>(copy).text == world.get<Label>(root).text);
        CHECK((world.get<Label>(copy).about == new_leaf && world.get<Label>(new_leaf).about == outside));
        CHECK(world.targets<Owes>(new_leaf) == std::vector{copy, outside});
        CHECK(world.payload<Owes>(new_leaf, copy).amount == 3);
        CHECK(world.targets<Owes>(outside) == std::vector{leaf});
    }

    World world;
    Entity outside = world.spawn();
    Entity root = world.spawn(Spot{1, 0});
    Entity left = world.spawn(Spot{2, 0}, Spark{9});
    Entity right = world.spawn(Spot{3, 0}, SwitchedOff{});
    Entity leaf = world.spawn(Spot{4, 0});
};

struct Unique {
    std::unique_ptr<int> value;
};

} // namespace

TEST_CASE("a clone is a copy of a whole tree, whose handles and links stay inside it") {
    Tree tree;
    if (GENERATE(false, true)) {
        tree.world.make_prefab(tree.root);
    }
    tree.world.despawn(tree.world.spawn());
    tree.check_clone(tree.world.clone(tree.root), 1);
    const std::vector<Entity> many = tree.world.clone(tree.root, 1000);
    CHECK(tree.world.count<Spot>() + tree.world.count<Spot, SwitchedOff>() == 4UL * 1002);
    tree.check_clone(many.front(), 1);
    tree.check_clone(many.back(), 1);

    const Entity asker = tree.world.spawn(Marked{});
    tree.world.each([&](Entity self, With<Marked>, Commands& commands) {
        const Entity copy = commands.clone(tree.root);
        commands.insert(copy, Spot{7, 7});
        commands.insert(self, Label{"", copy});
    });
    tree.check_clone(tree.world.get<Label>(asker).about, 7);
}

TEST_CASE("commands act on a queued clone as on a finished one") {
    Tree tree;
    World& world = tree.world;
    world.relate(tree.root, tree.outside, Owes{6});
    const auto made_by = [&](const std::invocable<Commands&> auto& make) {
        world.each([&](Commands& commands) { commands.insert(tree.outside, Label{"", make(commands)}); });
        return world.get<Label>(tree.outside).about;
    };
    tree.check_clone(made_by([&](Commands& commands) { return commands.clone(commands.clone(tree.root)); }), 1);

    const Entity stripped = made_by([&](Commands& commands) {
        const Entity copy = commands.clone(tree.root);
        commands.remove<Label>(copy);
        commands.unrelate<Owes>(copy, tree.outside);
        return copy;
    });
    CHECK((world.has<Spot>(stripped) && !world.has<Label>(stripped) && world.targets<Owes>(stripped).empty()));

    const Entity carrier = made_by([&](Commands& commands) {
        const Entity parent = commands.spawn();
        commands.relate<ChildOf>(commands.clone(tree.leaf), parent);
        return commands.clone(parent);
    });
    CHECK(world.get<Spot>(world.sources<ChildOf>(carrier).at(0)).x == 4);

    const std::size_t count = world.count<Spot>();
    world.each([&](Commands& commands) {
        commands.relate<ChildOf>(commands.clone(tree.leaf), tree.leaf);
        commands.relate<ChildOf>(commands.clone(tree.leaf), tree.leaf);
    });
    CHECK((world.count<Spot>() == count + 2 && world.sources<ChildOf>(tree.leaf).size() == 2));
}

TEST_CASE("a prefab's whole tree is hidden, with what it gets later and after a load") {
    Tree tree;
    tree.world.insert_resource(Spots());
    tree.world.make_prefab(tree.root);
    World loaded;
    load_snapshot<Spot, Spark, Label, Owes, Spots>(loaded, snapshot_in_memory(tree.world));
    for (World* world : {&tree.world, &loaded}) {
        const Entity late = world->spawn(Spot{5, 0});
        world->relate<ChildOf>(world->spawn(Spot{6, 0}), late);
        world->relate<ChildOf>(late, tree.leaf);
        const auto indexed = [world] {
            std::size_t count = 0;
            world->each([&count](const Spots& spots) { count = spots.size(); });
            return count;
        };
        CHECK((world->count<Spot>() == 0 && indexed() == 0));
        world->clone(tree.root);
        CHECK((world->count<Spot>() == 5 && indexed() == 5));
    }
}

TEST_CASE("what can't be cloned leaves no part of a clone") {
    Tree tree;
    tree.world.insert_resource(Weather{});
    tree.world.insert(tree.leaf, Unique{});
    const std::size_t count = tree.world.count();
    CHECK_REFUSED(tree.world.clone(tree.root), "can't clone a", "Unique");
    CHECK_REFUSED(tree.world.clone(tree.world.resource_entity<Weather>()), "holds a resource");
    CHECK_REFUSED(tree.world.clone(tree.outside, SIZE_MAX), "can't");
    CHECK_REFUSED(tree.world.each([&](Commands& commands) { commands.clone(tree.root); }), "can't clone a");
    CHECK(tree.world.count() == count);
    const Entity dead = tree.world.spawn();
    tree.world.each([&](Commands& commands) {
        commands.clone(dead);
        commands.despawn(dead);
    });
    CHECK(tree.world.count() == count);
    tree.world.validate();
}

} // namespace test::busy
