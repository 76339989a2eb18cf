// First populations that ranks share out although they have trees, clones, listeners and deaths. A plain world is the
// oracle.

#include "support/catch.hpp"
#include "tiles/first_population.hpp"

#include <shoal/shoal.hpp>

#include <bit>

namespace first_trees_test {

using namespace shoal;

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Name {
    std::string text;
};
struct Mark {
    std::uint64_t value;
};
SHOAL_SPARSE(Mark);
struct Seed {};
struct Serial {
    std::uint64_t next = 0;
};
using Transform = LocalTransform<float, 2>;
using Parts = SpatialIndex<Transform>;

constexpr std::size_t many = 40'000;

Position anywhere(Random& random) { return {random.uniform(0.0F, 100.0F), random.uniform(0.0F, 100.0F)}; }

std::uint64_t number_of(GlobalId id) { return static_cast<std::uint64_t>(id); }

/// Of each entity's id, its values, its parent, and its children in their order.
std::uint64_t digest_of(const World& world) {
    using detail::mix_key;
    std::uint64_t sum = 0;
    world.each([&](GlobalId id, GlobalIds ids, Without<IsResource>, TargetsOf<ChildOf> up, SourcesOf<ChildOf> down) {
        std::uint64_t links = mix_key(number_of(id), number_of(ids.of(up.first())));
        for (const Entity child : down) {
            links = mix_key(links, number_of(ids.of(child)));
        }
        sum += links;
    });
    world.each(
        [&](GlobalId id, const Position& at) { sum += mix_key(number_of(id), std::bit_cast<std::uint64_t>(at)); });
    world.each([&](GlobalId id, const Name& name) { sum += mix_key(number_of(id), name.text); });
    world.each([&](GlobalId id, const Mark& mark) { sum += mix_key(~number_of(id), mark.value); });
    return sum;
}

void add_systems(Schedule& schedule) {
    schedule.add("breed", [](const Position& at, Random random, Commands& commands) {
        if (random.chance(0.01F)) {
            commands.spawn(at);
        }
    });
}

using Outcome = shoal::test::StartOutcome;

std::deque<Outcome> run_on(std::uint32_t count, const TiledWorld::Populate& populate) {
    return shoal::test::start_on(count, populate, add_systems, digest_of);
}

/// Returns the outcome on each of five ranks.
std::deque<Outcome> check_against_one_world(const TiledWorld::Populate& populate) {
    World plain;
    populate(plain);
    const auto whole = [&populate](World& world) {
        populate(world);
        static_cast<void>(world.count());
    };
    std::deque<Outcome> outcomes = run_on(5, populate);
    CHECK(outcomes.front().digest == digest_of(plain));
    CHECK(outcomes.front().hash == run_on(1, whole).front().hash);
    return outcomes;
}

void check_is_shared(const TiledWorld::Populate& populate) {
    for (const Outcome& outcome : check_against_one_world(populate)) {
        CHECK(outcome.warnings.empty());
        CHECK(outcome.rows < many / 2);
    }
}

Entity spawn_child(World& world, Entity parent, Position at) {
    const Entity child = world.spawn(at);
    world.relate<ChildOf>(child, parent);
    return child;
}

std::vector<Entity> spawn_with_handles(World& world, std::size_t count) {
    Random random(1, "handles");
    std::vector<Entity> all(count);
    world.spawn_many(
        count, [&](std::size_t i) { return std::tuple{anywhere(random), Mark{number_of(world.upcoming_id(i * 7))}}; },
        all);
    return all;
}

void families(World& world) {
    Random random(1, "families");
    for (std::size_t nth = 0; nth < many / 4; ++nth) {
        const Entity parent = world.spawn(anywhere(random), Name{std::to_string(nth)});
        const Entity child = spawn_child(world, parent, world.get<Position>(parent));
        spawn_child(world, spawn_child(world, parent, {}), {});
        world.modify<Position>(
            child, [&](Position& at) { at.x += static_cast<float>(world.sources<ChildOf>(parent).size()); });
    }
}

void herds(World& world) {
    Random random(1, "herds");
    const std::vector<Entity> leaders = spawn_with_handles(world, 8);
    for (std::size_t nth = 0; nth < many; ++nth) {
        const Entity leader = leaders[random.below(8)];
        spawn_child(world, leader, world.get<Position>(leader));
    }
}

void chains_linked_afterwards(World& world) {
    const std::vector<Entity> all = spawn_with_handles(world, many);
    for (std::size_t nth = 0; nth + 20 < many; ++nth) {
        world.relate<ChildOf>(all[nth], all[nth + 20]);
    }
    world.despawn(spawn_child(world, all[many / 2], {}));
    world.spawn(Position{});
}

void clones(World& world) {
    Random random(1, "clones");
    static_cast<void>(spawn_with_handles(world, 3000));
    const Entity prefab = world.spawn(Position{}, Name{"ship"});
    spawn_child(world, spawn_child(world, prefab, {1, 1}), {2, 2});
    world.make_prefab(prefab);
    for (const Entity root : world.clone(prefab, many / 6)) {
        world.insert(root, anywhere(random));
    }
    const Entity original = world.clone(prefab);
    for (std::size_t nth = 0; nth < many / 6; ++nth) {
        world.modify<Position>(world.clone(original), [&random](Position& at) { at = anywhere(random); });
    }
}

void listeners(World& world) {
    world.insert_resource(Serial{});
    world.set_hook([](OnAdd<Seed> event) {
        event.world.modify<Serial>(event.world.resource_entity<Serial>(), [&](Serial& serial) {
            event.commands.insert(event.entity, Name{std::to_string(serial.next++)});
        });
        const Mark mark{Random(1, "mark").keyed(event.entity).bits()};
        event.commands.relate<ChildOf>(event.commands.spawn(mark), event.entity);
    });
    Random random(1, "listeners");
    world.spawn_many(3000, [&random](std::size_t /*i*/) { return std::tuple{anywhere(random)}; });
    std::vector<Entity> all(many / 4);
    const ObserverId observer = world.observe([&all](OnAdd<Seed> event) {
        event.commands.insert(event.entity,
                              Position{static_cast<float>(number_of(event.world.global_id(all.back())) % 100), 0});
    });
    const auto make = [&](std::size_t i) {
        return std::tuple{Seed{}, Mark{number_of(world.upcoming_id(i * 7 % all.size()))}};
    };
    world.spawn_many(all.size(), make, all);
    world.stop_observing(observer);
    for (std::size_t nth = 0; nth < many / 5; ++nth) {
        world.spawn(anywhere(random), Seed{});
    }
}

void deaths(World& world) {
    Random random(1, "deaths");
    const std::vector<Entity> all = spawn_with_handles(world, many / 2);
    for (std::size_t nth = 0; nth < all.size(); nth += 3) {
        world.despawn(all[nth]);
        world.remove<Mark>(all[nth + 1]);
    }
    world.spawn_many(many / 4, [&](std::size_t i) { return std::tuple{Mark{number_of(world.upcoming_id(i + 1))}}; });
    for (std::size_t nth = 0; nth < many / 2; ++nth) {
        const Entity tried = world.spawn(anywhere(random), Mark{world.alive(all[nth]) ? 1U : 0U});
        world.get<Position>(tried).x < 50 ? world.despawn(tried) : void();
    }
}

TEST_CASE("ranks share out trees, clones, what listeners hear and what outlives despawns") {
    const auto [name, populate] = GENERATE(table<std::string, TiledWorld::Populate>({
        {"families", families},
        {"herds", herds},
        {"chains", chains_linked_afterwards},
        {"clones", clones},
        {"listeners", listeners},
        {"deaths", deaths},
    }));
    CAPTURE(name);
    check_is_shared(populate);
}

/// A parent is always older than its child, so there are no loops.
void edit_at_random(World& world, std::uint64_t seed) {
    Random random(seed, "edits");
    std::vector<Entity> all = spawn_with_handles(world, 1 + random.below(3000));
    std::vector<std::size_t> parents(all.size());
    const auto pick = [&random](std::size_t end) -> std::size_t {
        const auto size = static_cast<std::uint32_t>(end);
        const std::array choices{random.below(size), random.below(std::min(size, 20U)),
                                 size - 1 - random.below(std::min(size, 20U))};
        return choices[random.below(3)];
    };
    while (all.size() < many - 3000) {
        const std::size_t child = pick(all.size());
        switch (child != 0 ? random.below(8) : 7) {
        case 0:
        case 1:
            parents[child] = pick(child);
            [[fallthrough]];
        case 2:
            world.relate<ChildOf>(all[child], all[parents[child]]);
            break;
        case 3:
            world.unrelate<ChildOf>(all[child], all[random.chance(0.5F) ? parents[child] : pick(child)]);
            break;
        case 4:
            world.insert(all[child], Name{std::to_string(random.keyed(all[child]).bits())}, Mark{random.bits()});
            break;
        case 5:
            random.chance(0.5F) ? world.remove<Position>(all[child]) : world.remove<Mark, Name>(all[child]);
            break;
        default:
            all.push_back(world.spawn(anywhere(random)));
            parents.push_back(0);
        }
        if (random.chance(0.00002F)) {
            world.spawn_many(random.below(3000), [](std::size_t i) { return std::tuple{Mark{i}}; });
        }
    }
}

TEST_CASE("random edits and links of old and new entities give the population of one world") {
    const std::uint64_t seed = GENERATE(1, 2, 3);
    CAPTURE(seed);
    check_is_shared([seed](World& world) { edit_at_random(world, seed); });
}

TEST_CASE("a populate that needs the links of a shared entity gets those of one world") {
    const auto observing = [](World& world, const auto& queue) {
        world.observe([queue](OnEmit<Seed> event) { queue(event.commands); });
        world.emit(Entity{}, Seed{});
    };
    using Use = std::function<void(World&, Entity, Entity, Entity)>;
    // The top and the young one are common to the ranks, and the old one between them is shared.
    const std::vector<Use> uses{
        [](World& world, Entity top, Entity, Entity) { world.spawn(Mark{world.sources<ChildOf>(top).size()}); },
        [](World& world, Entity, Entity, Entity young) { world.spawn(Mark{world.targets<ChildOf>(young).size()}); },
        [](World& world, Entity top, Entity old, Entity) { world.spawn(Mark{world.related<ChildOf>(old, top)}); },
        [](World& world, Entity, Entity old, Entity young) { world.spawn(Mark{world.related<ChildOf>(young, old)}); },
        [](World& world, Entity top, Entity, Entity) { world.clone(top); },
        [](World& world, Entity top, Entity, Entity) { world.make_prefab(top); },
        [](World& world, Entity top, Entity, Entity) { world.despawn(top); },
        [](World& world, Entity, Entity old, Entity) { world.despawn(old); },
        [](World& world, Entity, Entity, Entity young) {
            world.observe([](OnUnrelate<ChildOf> event) { event.commands.spawn(Mark{}); });
            world.despawn(young);
        },
        [](World& world, Entity, Entity old, Entity) {
            const Entity prefab = world.spawn();
            world.make_prefab(prefab);
            world.relate<ChildOf>(old, prefab);
        },
        [](World& world, Entity top, Entity, Entity young) {
            world.observe([](OnUnrelate<ChildOf> event) { event.commands.spawn(Mark{}); });
            world.relate<ChildOf>(young, top);
        },
        [&](World& world, Entity top, Entity, Entity young) {
            observing(world, [=](Commands& commands) {
                commands.relate<ChildOf>(young, top);
                commands.unrelate<ChildOf>(young, top);
            });
        },
        [&](World& world, Entity, Entity old, Entity) {
            observing(world, [=](Commands& commands) { commands.relate<ChildOf>(commands.spawn(), old); });
        },
    };
    for (std::size_t nth = 0; nth < uses.size(); ++nth) {
        CAPTURE(nth);
        check_against_one_world([&use = uses[nth]](World& world) {
            const std::vector<Entity> all = spawn_with_handles(world, 7000);
            world.relate<ChildOf>(all[1500], all.front());
            world.relate<ChildOf>(all.back(), all[1500]);
            use(world, all.front(), all[1500], all.back());
        });
    }
}

TEST_CASE("listeners whose work depends on when they hear a long call give the population of one world") {
    const TiledWorld::Populate populate = GENERATE(values<TiledWorld::Populate>({
        [](World& world) {
            Random random(1, "shared");
            const ObserverId observer = world.observe(
                [&random](OnAdd<Position> event) { event.commands.insert(event.entity, Mark{random.bits()}); });
            world.spawn_many(12'000, [&random](std::size_t /*i*/) { return std::tuple{anywhere(random)}; });
            world.stop_observing(observer);
        },
        [](World& world) {
            world.observe([](OnAdd<Seed> event) { event.commands.spawn(Name{}); });
            world.observe([](OnAdd<Name> event) { event.commands.spawn(Mark{}); });
            world.clone(world.spawn(Seed{}), 4000);
        },
    }));
    CHECK(check_against_one_world(populate).front().warnings.find("in batches") != std::string::npos);
}

TEST_CASE("a link that one world would refuse as a loop is not kept, even if the loop is opened again") {
    check_against_one_world([](World& world) {
        const std::vector<Entity> all = spawn_with_handles(world, 12'000);
        world.relate<ChildOf>(all[2000], all[4000]);
        try {
            world.relate<ChildOf>(all[4000], all[2000]);
        } catch (const Error&) {
            world.spawn(Mark{});
        }
        world.relate<ChildOf>(all[2000], all[3000]);
    });
}

TEST_CASE("trees whose members are spread over the ranks are placed by their transforms") {
    const auto hash_on = [](std::uint32_t count, bool is_whole) {
        const auto populate = [is_whole](World& world) {
            world.insert_resource(Parts({.reach = 1}));
            std::vector<Entity> all(12'000);
            Random random(1, "parts");
            world.spawn_many(
                all.size(), [&](std::size_t) { return std::tuple{Transform{random.uniform(0.0F, 50.0F), 9, 1}}; }, all);
            for (std::size_t nth = 3000; nth < all.size(); ++nth) {
                world.relate<ChildOf>(all[nth], all[nth - 3000]);
            }
            is_whole ? static_cast<void>(world.count()) : void();
        };
        const auto add_looks = [](Schedule& schedule) {
            schedule.add("breed", [](const Transform&, const Parts&, Random random, Commands& commands) {
                commands.spawn(Mark{random.bits()});
            });
        };
        return shoal::test::start_on(count, populate, add_looks).front().hash;
    };
    CHECK(hash_on(3, false) == hash_on(1, true));
}

TEST_CASE("a loop of links among shared entities is refused") {
    const std::size_t length = GENERATE(1, 2, 5000);
    const auto populate = [length](World& world) {
        const std::vector<Entity> all = spawn_with_handles(world, 12'000);
        for (std::size_t nth = 0; nth < length; ++nth) {
            world.relate<ChildOf>(all[2000 + nth], all[2000 + ((nth + 1) % length)]);
        }
    };
    CHECK_REFUSED(run_on(3, populate), "in a loop");
}

} // namespace first_trees_test
