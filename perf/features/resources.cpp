// Reading a resource from outside a system.

#include "features/rows.hpp"

#include <shoal/kernel.hpp>

#include <benchmark/benchmark.h>
#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#include <memory>

namespace shoal::bench::features {
namespace resources {
namespace {

constexpr int reads_per_step = 1000;

template <int Number>
struct Setting {
    int value;
};

/// Reads each of four resources in turn. The barrier makes every read start from the world's address.
/// It is flattened, or each side's speed would depend on what else the compiler had chosen to inline.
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

#ifdef SHOAL_HAS_ENTT
Comparison against_entt() {
    const auto world = std::make_shared<World>();
    world->insert_resource(Setting<0>{1});
    world->insert_resource(Setting<1>{2});
    world->insert_resource(Setting<2>{3});
    world->insert_resource(Setting<3>{4});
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
#endif

} // namespace
} // namespace resources

std::vector<Row> resources_rows() {
    return {{"resource", "EnTT's context / Shoal", at_least(1), SHOAL_IF_ENTT(resources::against_entt)}};
}

} // namespace shoal::bench::features
