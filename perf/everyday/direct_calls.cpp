// Direct calls on a world that has hooks, observers or a hierarchy.
// Each step undoes the last one's changes and then makes them again, so that the checksum sees them.

#include "everyday/rows.hpp"
#include "everyday/scene.hpp"

namespace shoal::bench::everyday {
namespace direct_calls {
namespace {

constexpr std::uint32_t entity_count = 1000;
constexpr std::uint32_t events_per_step = 1000;
constexpr std::uint32_t tree_count = 2000;
constexpr std::uint32_t children_per_tree = 4;

/// Burning entities, with hooks on `Burning`.
template <class AnyWorld>
struct Fires {
    HookCalls calls;
    AnyWorld world;

    Fires() { calls.hook<Burning>(world); }
    [[nodiscard]] std::uint64_t checksum() const { return calls.checksum() + checksum_of_fires(world); }
};

struct ShoalFires : Fires<World> {
    std::vector<Entity> entities = std::vector<Entity>(entity_count);

    ShoalFires() { spawn_all(); }
    void spawn_all() {
        for (std::uint32_t i = 0; i < entity_count; ++i) {
            entities[i] = world.spawn(position_of(i), Burning{i});
        }
    }
};

struct ShoalToggle : ShoalFires {
    void step() {
        for (const Entity entity : entities) {
            world.remove<Burning>(entity);
        }
        for (std::uint32_t i = 0; i < entity_count; ++i) {
            world.insert(entities[i], Burning{i + 1});
        }
    }
};

struct ShoalRespawn : ShoalFires {
    void step() {
        for (const Entity entity : entities) {
            world.despawn(entity);
        }
        spawn_all();
    }
};

struct Hit {
    std::uint32_t damage;
};

struct DamageTaken {
    std::uint64_t total = 0;

    [[nodiscard]] std::uint64_t checksum() const { return total; }
};

struct ShoalEmit : DamageTaken {
    World world;
    Entity target = world.spawn(Position{});

    ShoalEmit() {
        world.observe([this](OnEmit<Hit> hit) { total += hit.value.damage; });
    }
    void step() {
        for (std::uint32_t i = 0; i < events_per_step; ++i) {
            world.emit(target, Hit{i});
        }
    }
};

struct ShoalTrees {
    World world;
    std::vector<Entity> roots;

    void step() {
        for (const Entity root : roots) {
            world.despawn(root);
        }
        roots.clear();
        for (std::uint32_t tree = 0; tree < tree_count; ++tree) {
            roots.push_back(world.spawn(position_of(tree)));
            for (std::uint32_t child = 0; child < children_per_tree; ++child) {
                world.relate<ChildOf>(world.spawn(position_of(child)), roots.back());
            }
        }
    }
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = world.count<Position>();
        for (const Entity root : roots) {
            for (const Entity child : world.sources<ChildOf>(root)) {
                sum += digest(world.get<Position>(root).x, world.get<Position>(child).x);
            }
        }
        return sum;
    }
};

#ifdef SHOAL_HAS_FLECS
struct FlecsFires : Fires<flecs::world> {
    FlecsComponent<Position> position{world};
    FlecsComponent<Burning> burning{world};
    ecs_table_t* table = flecs_table<Position, Burning>(world);
    std::vector<ecs_entity_t> entities = std::vector<ecs_entity_t>(entity_count);

    FlecsFires() { spawn_all(); }
    void spawn_all() {
        for (std::uint32_t i = 0; i < entity_count; ++i) {
            entities[i] = ecs_new_w_table(world, table);
            position.of(entities[i]) = position_of(i);
            burning.of(entities[i]) = {i};
        }
    }
};

struct FlecsToggle : FlecsFires {
    void step() {
        for (const ecs_entity_t entity : entities) {
            burning.remove(entity);
        }
        for (std::uint32_t i = 0; i < entity_count; ++i) {
            burning.insert(entities[i], {i + 1});
        }
    }
};

struct FlecsRespawn : FlecsFires {
    void step() {
        for (const ecs_entity_t entity : entities) {
            ecs_delete(world, entity);
        }
        spawn_all();
    }
};

struct FlecsEmit : DamageTaken {
    flecs::world world;
    ecs_entity_t target = world.entity().set(Position{});
    ecs_entity_t event = world.component<Hit>();
    ecs_id_t observed = world.component<Position>();

    FlecsEmit() {
        ecs_observer_desc_t observer{};
        observer.query.terms[0].id = observed;
        observer.events[0] = event;
        observer.callback = [](ecs_iter_t* hit) {
            static_cast<FlecsEmit*>(hit->ctx)->total += static_cast<const Hit*>(hit->param)->damage;
        };
        observer.ctx = this;
        ecs_observer_init(world, &observer);
    }
    void step() {
        const ecs_type_t ids{&observed, 1};
        for (std::uint32_t i = 0; i < events_per_step; ++i) {
            Hit hit{i};
            ecs_event_desc_t description{};
            description.event = event;
            description.ids = &ids;
            description.entity = target;
            description.param = &hit;
            ecs_emit(world, &description);
        }
    }
};

/// It uses the `Parent` component, which is faster for small trees than `ChildOf` pairs and their table per parent.
struct FlecsTrees {
    flecs::world world;
    FlecsComponent<Position> position{world};
    ecs_table_t* table = flecs_table<Position>(world);
    std::vector<ecs_entity_t> roots;

    void step() {
        for (const ecs_entity_t root : roots) {
            ecs_delete(world, root);
        }
        roots.clear();
        for (std::uint32_t tree = 0; tree < tree_count; ++tree) {
            roots.push_back(ecs_new_w_table(world, table));
            position.of(roots.back()) = position_of(tree);
            for (std::uint32_t child = 0; child < children_per_tree; ++child) {
                position.insert(ecs_new_w_parent(world, roots.back(), nullptr), position_of(child));
            }
        }
    }
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = world.count<Position>();
        for (const ecs_entity_t root : roots) {
            world.entity(root).children(
                [&](flecs::entity child) { sum += digest(position.of(root).x, position.of(child).x); });
        }
        return sum;
    }
};

Comparison hook_toggle() { return against_flecs<FlecsToggle, ShoalToggle>(entity_count, "add and remove"); }
Comparison hook_spawn() { return against_flecs<FlecsRespawn, ShoalRespawn>(entity_count, "spawn and despawn"); }
Comparison emit() { return against_flecs<FlecsEmit, ShoalEmit>(events_per_step, "event"); }
Comparison trees() { return against_flecs<FlecsTrees, ShoalTrees>(tree_count, "tree"); }
#endif

} // namespace
} // namespace direct_calls

std::vector<Row> direct_calls_rows() {
    return {
        {"hook-toggle", flecs_over_shoal, floor_and_goal(1, 2), SHOAL_IF_FLECS(direct_calls::hook_toggle)},
        {"hook-spawn", flecs_over_shoal, floor_and_goal(0.7, 1.5), SHOAL_IF_FLECS(direct_calls::hook_spawn)},
        {"emit", flecs_over_shoal, floor_and_goal(1, 3), SHOAL_IF_FLECS(direct_calls::emit)},
        {"trees", flecs_over_shoal, floor_and_goal(0.9, 2), SHOAL_IF_FLECS(direct_calls::trees)},
    };
}

} // namespace shoal::bench::everyday
