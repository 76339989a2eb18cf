#include "bench/contest.hpp"

#include <shoal/shoal.hpp>

#include <benchmark/benchmark.h>
#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#include <memory>

namespace shoal::bench {
namespace resources {
namespace {

constexpr int reads_per_step = 1000;

template <int Number>
struct Setting {
    int value;
};

/// Reads each of four resources in turn. The barrier makes every read start from the world's address.
/// It is flattened, or each side's speed would hang on what else the compiler had chosen to inline.
template <class Read>
[[gnu::flatten]] int read_settings(const Read& read) {
    int sum = 0;
    const auto add = [&](auto setting) {
        sum += read(setting);
        benchmark::ClobberMemory();
    };
    for (int i = 0; i < reads_per_step; i += 4) {
        add(Setting<0>{}), add(Setting<1>{}), add(Setting<2>{}), add(Setting<3>{});
    }
    return sum;
}

template <class Read>
Side reading_side(const std::string& name, const Read& read) {
    require_agreement(read_settings(read) == reads_per_step / 4 * (1 + 2 + 3 + 4), name + " and the arithmetic");
    return {name, [read] { benchmark::DoNotOptimize(read_settings(read)); }};
}

void insert_settings(World& world) {
    world.insert_resource(Setting<0>{1});
    world.insert_resource(Setting<1>{2});
    world.insert_resource(Setting<2>{3});
    world.insert_resource(Setting<3>{4});
}

#ifdef SHOAL_HAS_ENTT
Contest against_entt() {
    const auto world = std::make_shared<World>();
    insert_settings(*world);
    const auto registry = std::make_shared<entt::registry>();
    registry->ctx().emplace<Setting<0>>(1);
    registry->ctx().emplace<Setting<1>>(2);
    registry->ctx().emplace<Setting<2>>(3);
    registry->ctx().emplace<Setting<3>>(4);
    return {{reading_side("entt", [registry]<class T>(T) { return registry->ctx().get<T>().value; })},
            {reading_side("shoal", [world]<class T>(T) { return world->resource<T>().value; })},
            reads_per_step,
            "read"};
}
#else
constexpr Contest (*against_entt)() = nullptr;
#endif

constexpr std::size_t reading_systems = 200;

Side systems_among(std::size_t archetypes) {
    struct Readers {
        World world;
        Schedule schedule{Settings{.threads = 1}};
        std::size_t total = 0;
    };
    const auto readers = std::make_shared<Readers>();
    insert_settings(readers->world);
    for (std::size_t number = 0; number < archetypes; ++number) {
        const Entity entity = readers->world.spawn();
        for (std::size_t bit = 0; (number >> bit) != 0; ++bit) {
            if (((number >> bit) & 1U) != 0) {
                Untyped(readers->world).insert(entity, UntypedValue(ComponentType({.name = std::to_string(bit)})));
            }
        }
    }
    for (std::size_t i = 0; i < reading_systems; ++i) {
        readers->schedule.add(std::to_string(i),
                              [&total = readers->total](Res<Setting<0>> one) { total += one->value; });
    }
    readers->schedule.run(readers->world);
    require_agreement(readers->total == reading_systems, "the readers and the arithmetic");
    return {std::to_string(archetypes) + "-archetypes", [readers] { readers->schedule.run(readers->world); }};
}

Contest among_archetypes() { return {{systems_among(10'000)}, {systems_among(10)}, reading_systems, "system"}; }

} // namespace
} // namespace resources

std::vector<Target> resource_targets() {
    return {
        {"resource", "EnTT's context / Shoal", Goal::at_least, 1, resources::against_entt},
        {"resource-crowded", "10,000 archetypes / 10", Goal::at_most, 1.1, resources::among_archetypes},
    };
}

} // namespace shoal::bench
