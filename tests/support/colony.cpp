#include "support/colony.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>
#include <shoal/spatial.hpp>

namespace test::colony {

using namespace shoal;

struct Post {
    double x, y;
};
SHOAL_FIELDS(Post, x, y);

struct Diary {
    std::vector<Entity> dead;
    std::map<std::string, Number> counts;
    friend void shoal_serialize(Archive& archive, Diary& diary) { archive(diary.dead, diary.counts); }
};

namespace {

using Pose = LocalTransform<float, 2>;
using Loads = SpatialIndex<Pose, With<Marked>>;
using Fence = NeighborList<Post>;

constexpr float side = 40;

void mix_into(Number& number, std::uint32_t part) { number.value = (number.value * 31) + part; }

Position anywhere(Random& random) {
    const float spread = random.chance(0.25) ? 1 : side;
    return {random.uniform(0.0F, spread), random.uniform(0.0F, spread), random.uniform(0.0F, 1.0F)};
}

void add_movers(Schedule& schedule) {
    schedule.add("wander", [](Mut<Position> p, Random random) {
        if (random.chance(0.01)) {
            p.write() = random.chance(0.05) ? Position{NAN, 0, 0} : anywhere(random);
        } else if (random.chance(0.02)) {
            p.write().x += 0.01F;
        }
    });
    schedule.add("sway", [](Mut<Pose> pose, Random random) {
        if (random.chance(0.01)) {
            pose.write().angle += 1;
        }
    });
    schedule.add("creep", [](Post& post, Random random) { post.x += random.uniform(0.0, 0.05); });
}

void add_watchers(Schedule& schedule) {
    schedule.add("look", [](const Position& p, Number& number, With<Name>, const Ants& ants) {
        ants.within(p, 1.5F, [&](const Ants::Neighbor& other) { mix_into(number, other.get<Number>().value); });
    });
    schedule.add("glance", [](Entity self, const Pose& pose, Number& number, InterestSet& seen, const Loads& loads) {
        seen.update(loads, pose.translation(), 3);
        loads.within(pose.translation(), 3, [&](Entity other) { mix_into(number, other.index); });
        std::ranges::for_each(loads.members_below(self), [&](Entity other) { mix_into(number, other.index); });
        mix_into(number, static_cast<std::uint32_t>(seen.entered().size()));
    });
    schedule.add("lean", [](Number& number, Neighbors<Fence> posts) {
        posts.each([&](Entity other, const Post&, double) { mix_into(number, other.index); });
    });
    schedule.add("notice", [](Number& number, Changed<Position>) { mix_into(number, 1); }).every(2);
    schedule.add("write", [](const Number& number, SourcesOf<Likes> admirers, Outbox<Name> letters) {
        for (const auto& [admirer, likes] : admirers.with_payloads()) {
            letters.send(admirer, {likes.why + std::to_string(number.value)});
        }
    });
    schedule
        .add("read",
             [](Number& number, TargetsOf<Likes> liked, Inbox<Name> letters) {
                 std::ranges::for_each(letters, [&](const Name& letter) { mix_into(number, letter.text.back()); });
                 std::ranges::for_each(liked, [&](Entity other) { mix_into(number, other.index); });
             })
        .every(3);
    schedule
        .add("mourn",
             [](Removals<Number> dead, SystemState<Diary> diary, ResMut<Total> total) {
                 diary->dead.insert(diary->dead.end(), dead.begin(), dead.end());
                 mix_into(diary->counts[std::to_string(dead.size())], 1);
                 total->value += diary->dead.size() + diary->counts.size();
             })
        .every(4);
}

void add_churn(Schedule& schedule) {
    schedule.add("churn", [](Entity self, const Position& p, const Ants& ants, Random random, Commands& commands) {
        if (!random.chance(0.03)) {
            return;
        }
        const std::uint32_t choice = random.below(4U);
        if (choice == 0) {
            commands.despawn(self);
        } else if (choice == 1) {
            const Entity young = commands.spawn(anywhere(random), Girth{0.1F}, Number{}, Pose{1, 0, 0}, Marked{});
            commands.relate<ChildOf>(young, self);
        } else if (choice == 2) {
            random.chance(0.5) ? commands.insert(self, Mood{self.index}, Note{"calm"}) : commands.remove<Note>(self);
        } else {
            ants.nearest(p, 3, [&](Entity other) { commands.relate(other, self, Likes{"it is near, at the moment"}); });
        }
    });
}

} // namespace

World populated(std::size_t ants, std::uint64_t seed) {
    World world(seed);
    world.enable_change_detection<Position>();
    world.insert_resource(Ants({.cell_size = 2, .box = {side, 0, 0}}));
    world.insert_resource(Loads());
    world.insert_resource(Fence({.cutoff = 2, .skin = 0.4}));
    world.insert_resource(WorldTransforms<float, 2>());
    world.insert_resource(Total{0});
    const ComponentType caste({.name = "Caste", .size = 2, .alignment = 2, .fields = {{"rank", FieldType::i16, 0}}});
    Random random(seed, "colony");
    std::vector<Entity> all;
    for (std::uint32_t i = 0; i < ants; ++i) {
        const Entity ant = world.spawn(anywhere(random), Girth{i == 3 ? 9 : 0.1F}, Number{i},
                                       Pose{random.uniform(0.0F, 9.0F), random.uniform(0.0F, 9.0F), 0});
        if (i % 8 == 0) {
            world.insert(ant, Name{"ant " + std::to_string(i)}, InterestSet{}, Serial{i});
            Untyped(world).insert(ant, UntypedValue(caste).set_field("rank", -std::int64_t{i % 100}));
            world.spawn(Post{random.uniform(0.0, 20.0), random.uniform(0.0, 3.0)}, Number{i});
        } else {
            world.insert(ant, Marked{});
            world.relate<ChildOf>(ant, all[i - 1 - random.below(i % 8)]);
            world.relate(ant, all[random.below(i)], Likes{"of old"});
        }
        all.push_back(ant);
    }
    world.insert(all.front(), Mood{7}, Note{"first"}, Stunned{});
    return world;
}

Schedule schedule(const Settings& settings) {
    Schedule schedule("colony", settings);
    add_movers(schedule);
    add_watchers(schedule);
    add_churn(schedule);
    return schedule;
}

SnapshotInfo load(World& world, const std::string& path) {
    return load_snapshot<Likes, Marked, Mood, Note, Serial, Stunned, WorldTransforms<float, 2>>(world, path);
}

} // namespace test::colony
