// Indices, flat and nested, against a full scan and a recursive walk while the world changes at random.

#include "spatial/finder.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/spatial.hpp>

#include <set>

using namespace shoal;
using namespace test;

namespace {

using Pose = LocalTransform<float, 3>;

struct Girth {
    float radius;
};
SHOAL_FIELDS(Girth, radius);

using FlatIndex = SpatialIndex<Position, Without<Marked>, SizedBy<Girth>, Carry<Total, Number>>;
using NestedIndex = SpatialIndex<Pose, With<Marked>, SizedBy<Girth>>;
using CalmIndex = SpatialIndex<Pose, Without<Stunned>>;
using Poses = WorldTransforms<float, 3>;

/// The rotation of a unit quaternion as a matrix, which the library never uses.
Vec moved_by(const Pose& t, const Vec& p) {
    const double x = t.qx, y = t.qy, z = t.qz, w = t.qw; // NOLINT(readability-isolate-declaration)
    return {t.x + ((1 - (2 * y * y) - (2 * z * z)) * p[0]) + (2 * ((x * y) - (z * w)) * p[1]) +
                (2 * ((x * z) + (y * w)) * p[2]),
            t.y + (2 * ((x * y) + (z * w)) * p[0]) + ((1 - (2 * x * x) - (2 * z * z)) * p[1]) +
                (2 * ((y * z) - (x * w)) * p[2]),
            t.z + (2 * ((x * z) - (y * w)) * p[0]) + (2 * ((y * z) + (x * w)) * p[1]) +
                ((1 - (2 * x * x) - (2 * y * y)) * p[2])};
}

Vec in_world(const World& world, Entity entity, Vec point = {}) {
    point = world.has<Pose>(entity) ? moved_by(world.get<Pose>(entity), point) : point;
    const std::vector<Entity> parents = world.targets<ChildOf>(entity);
    return parents.empty() ? point : in_world(world, parents.front(), point);
}

bool is_below(const World& world, Entity entity, Entity ancestor) {
    return entity == ancestor || std::ranges::any_of(world.targets<ChildOf>(entity),
                                                     [&](Entity parent) { return is_below(world, parent, ancestor); });
}

class Churn {
public:
    explicit Churn(unsigned seed) : random_(seed), box_(seed % 2 == 0 ? Vec{} : Vec{24, 0, 17.5}) {
        const SpatialOptions options{.cell_size = std::array{0.0, 1.0, 1000.0}[seed % 3], .box = box_};
        world.insert_resource(FlatIndex(options));
        world.insert_resource(NestedIndex(options));
        world.insert_resource(CalmIndex(options));
        world.insert_resource(Poses());
        while (all_.size() < 1000) {
            all_.push_back(spawn(world));
        }
    }

    void step() {
        const std::uint32_t kind = below(20);
        if (kind < 10) {
            for (std::uint32_t count = below(kind == 0 ? 300 : 8); count > 0; --count) {
                change(world, any_entity());
            }
        } else if (kind < 14) {
            change_from_visitor();
        } else {
            change_in_bulk(kind - 14);
        }
        all_.clear();
        world.each([&](Entity entity, OnOrOff) { all_.push_back(entity); });
    }

    void check(bool checks_pairs) {
        world.each([&](const FlatIndex& index) {
            compare<Position>(
                index, [&](Entity e) { return world.has<Girth>(e) && world.has<Number>(e) && !world.has<Marked>(e); },
                Solid::ball, checks_pairs);
            bool carries_values = true;
            index.within({}, INFINITY, [&](const FlatIndex::Neighbor& found) {
                carries_values = carries_values && found.get<Number>() == world.get<Number>(found.entity) &&
                                 found.get<Total>() == world.get<Total>(found.entity);
            });
            REQUIRE(carries_values);
        });
        world.each([&](const NestedIndex& index, const Poses& poses) {
            const auto is_member = [&](Entity e) { return world.has<Girth>(e) && world.has<Marked>(e); };
            compare<Pose>(index, is_member, Solid::ball, checks_pairs);
            const Entity top = all_[below(20)];
            std::multiset<Entity> expected;
            bool places_agree = true;
            for (const Entity entity : all_) {
                if (!world.has<Pose>(entity)) {
                    continue;
                }
                places_agree =
                    places_agree && moved_by(poses.of(entity), {1, 2, 3}) == in_world(world, entity, {1, 2, 3});
                if (entity != top && is_member(entity) && !world.has<SwitchedOff>(entity) &&
                    is_below(world, entity, top)) {
                    expected.insert(entity);
                }
            }
            REQUIRE(places_agree);
            const std::vector<Entity> listed = index.members_below(top);
            REQUIRE((std::multiset(listed.begin(), listed.end()) == expected));
        });
        // It sleeps through some steps.
        if (below(3) == 0) {
            world.each([&](const CalmIndex& index) {
                compare<Pose>(index, [&](Entity e) { return !world.has<Stunned>(e); }, Solid::point, false);
            });
        }
    }

    World world;

private:
    std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
    float eighths(std::uint32_t most) {
        return (static_cast<float>(below((2 * most) + 1)) - static_cast<float>(most)) / 8;
    }
    Position any_position() { return {eighths(below(30) == 0 ? 4000 : 100), eighths(100), eighths(40)}; }
    Girth any_girth() { return {std::abs(eighths(below(50) == 0 ? 200 : 4))}; }
    Entity any_entity() { return all_[below(all_.size())]; }

    /// The 24 rotations whose arithmetic is exact.
    Pose any_pose() {
        std::array<float, 4> q{};
        std::ranges::generate(q, [&] { return below(2) == 0 ? 0.5F : -0.5F; });
        if (below(3) == 0) {
            q = {};
            q[below(4)] = 1;
        }
        return {eighths(40), eighths(40), eighths(40), q[0], q[1], q[2], q[3]};
    }

    /// The first few have many descendants.
    Entity spawn(auto& target) {
        const Entity entity =
            target.spawn(any_position(), any_pose(), any_girth(), Number{below(99)}, Total{below(99)});
        if (below(2) == 0) {
            target.insert(entity, Marked{});
        }
        const Entity parent = all_.empty() || below(4) == 0 ? Entity{} : any_entity();
        if (world.alive(parent)) {
            target.template relate<ChildOf>(entity, parent);
        }
        return entity;
    }

    template <class T>
    void toggle(auto& target, Entity entity, const T& value) {
        world.has<T>(entity) ? target.template remove<T>(entity) : target.insert(entity, value);
    }

    void change(auto& target, Entity entity) {
        const std::uint32_t kind = below(14);
        if (!world.alive(entity) || kind < 2) {
            spawn(target);
        } else if (kind == 2) {
            world.sources<ChildOf>(entity).size() < 3 ? target.despawn(entity) : void();
        } else if (kind < 5) {
            reparent(target, entity);
        } else if (kind < 7) {
            target.insert(entity, any_position(), any_pose());
        } else if (kind == 7) {
            target.insert(entity, any_girth(), Number{below(99)});
        } else if (kind == 8) {
            below(2) == 0 ? toggle(target, entity, any_pose()) : toggle(target, entity, any_position());
        } else if (kind < 11) {
            below(2) == 0 ? toggle(target, entity, Marked{}) : toggle(target, entity, Stunned{});
        } else if (kind == 11) {
            toggle(target, entity, SwitchedOff{});
        } else if (world.has<Position>(entity) && world.has<Pose>(entity)) {
            world.modify<Position>(entity, [&](Mut<Position> p) { p.unmarked().x += eighths(2); });
            kind == 12 ? world.modify<Pose>(entity, [&](Pose& pose) { pose.y += eighths(2); })
                       : world.modify<Total>(entity, [](Total& total) { ++total.value; });
        }
    }

    /// One queued link a batch can't close a loop.
    template <class Target>
    void reparent(Target& target, Entity entity) {
        const Entity parent = any_entity();
        if (below(4) == 0) {
            std::ranges::for_each(world.targets<ChildOf>(entity),
                                  [&](Entity old) { target.template unrelate<ChildOf>(entity, old); });
        } else if (world.alive(parent) && !is_below(world, parent, entity) &&
                   (std::same_as<Target, World> || !std::exchange(has_queued_link_, true))) {
            target.template relate<ChildOf>(entity, parent);
        }
    }

    void change_from_visitor() {
        has_queued_link_ = false;
        const Position centre = any_position();
        world.each([&](const FlatIndex& index, Commands& commands) {
            std::vector<Entity> before;
            std::vector<Entity> during;
            index.nearest(centre, 6, [&](Entity entity) { before.push_back(entity); });
            index.nearest(centre, 6, [&](Entity entity) {
                during.push_back(entity);
                change(commands, entity);
                world.modify<Position>(before.back(), [&](Position& p) { p = any_position(); });
                world.each([](const FlatIndex&) {});
            });
            REQUIRE(during == before);
        });
    }

    void change_in_bulk(std::uint32_t kind) {
        if (kind == 0) {
            world.each([](Position& p, Pose& pose) { p.x = -p.x, pose.z = -pose.z; });
        } else if (kind == 1) {
            world.each([lucky = below(99)](Mut<Position> p, Mut<Pose> pose, Number& number) {
                if (++number.value % 99 == lucky) {
                    p.write().y += 1, pose.unmarked().x += 1;
                }
            });
        } else if (kind == 2) {
            world.sort_rows<Number>([](const Number& number) { return number.value; });
        } else if (kind == 3) {
            world.trim();
        } else if (kind == 4) {
            below(2) == 0 ? static_cast<void>(world = World(world)) : reload(world);
        } else {
            below(2) == 0 ? world.enable_change_detection<Position>() : world.enable_change_detection<Pose>();
        }
    }

    template <class Place>
    void compare(const auto& index, const std::function<bool(Entity)>& passes, Solid solid, bool checks_pairs) {
        Scene scene{.box = box_, .solid = solid, .objects = {}};
        for (const Entity entity : all_) {
            if (world.has<Place>(entity) && !world.has<SwitchedOff>(entity) && passes(entity)) {
                const Position p = std::same_as<Place, Position> ? world.get<Position>(entity) : Position{};
                scene.objects.push_back({entity.index,
                                         std::same_as<Place, Position> ? Vec{p.x, p.y, p.z} : in_world(world, entity),
                                         {world.get<Girth>(entity).radius}});
            }
        }
        REQUIRE(index.size() == scene.objects.size());
        scene.check_all_places(finder_for(index));
        scene.check_lookups(finder_for(index), random_, 2);
        if (checks_pairs) {
            scene.check_pairs(finder_for(index), 1.5);
        }
    }

    std::mt19937 random_;
    Vec box_;
    std::vector<Entity> all_;
    bool has_queued_link_ = false;
};

} // namespace

TEST_CASE("indices follow spawns, moves, new parents and deaths, by patching and by rebuilding") {
    const unsigned seed = GENERATE(range(0U, test::is_sanitized ? 3U : 6U));
    Churn churn(seed);
    churn.step();
    for (int step = 0; step < 90; ++step) {
        CAPTURE(seed, step);
        churn.check(step % 30 == 29);
        churn.step();
    }
    for (const UpkeepCounts counts :
         {churn.world.resource<FlatIndex>().upkeep(), churn.world.resource<NestedIndex>().upkeep()}) {
        CHECK(counts.patches > 20);
        CHECK(counts.rebuilds > 3);
    }
}

TEST_CASE("an index that comes amid a run of direct changes follows the later ones") {
    using Index = SpatialIndex<Position, Without<Marked>>;
    Random random(1, "run");
    World world;
    std::vector<Entity> all;
    const auto spawn = [&] { return world.spawn(Position{random.uniform(), random.uniform(), random.uniform()}); };
    const auto any = [&]() -> Entity& { return all[random.below(all.size())]; };
    for (int i = 0; i < 6000; ++i) {
        all.push_back(spawn());
        if (i % 4 == 0) {
            world.insert(any(), Marked{});
        }
    }
    for (int round = 0; round < 40; ++round) {
        if (round == 1) {
            world.insert_resource(Index({.cell_size = 0.25}));
        }
        for (int change = 0; change < 4; ++change) {
            if (Entity& entity = any(); round % 2 == 0) {
                world.despawn(entity);
                entity = spawn();
            } else {
                world.has<Marked>(entity) ? world.remove<Marked>(entity) : world.insert(entity, Marked{});
            }
        }
        if (round != 0) {
            std::set<Entity> expected;
            std::set<Entity> found;
            world.each([&](Entity entity, With<Position>, Without<Marked>) { expected.insert(entity); });
            world.each([&](const Index& index) {
                index.within(Position{}, 2, [&](const Index::Neighbor& near) { found.insert(near.entity); });
            });
            REQUIRE((found == expected));
        }
    }
}
